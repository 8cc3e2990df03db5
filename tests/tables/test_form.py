"""Chapter 17's upload form."""

from datetime import UTC, datetime

import pytest

from pacbook.chapters import upload
from pacbook.chapters.upload import UploadForm
from pacnb.tables import certify_table

pytestmark = pytest.mark.usefixtures("few_trees")
TARGET, SIZES = "<img src=x>", [i * 37 % 60 for i in range(60)]
FILE = "\n".join(
    [f"size;<i>same</i>;{TARGET}", *(f"{i},5;1;{'<a>' if i < 30 else '<s>'}" for i in SIZES)]
).encode()


def choose(form, content, name="<u>.csv"):
    file = {"name": name, "type": "", "size": len(content), "last_modified": datetime.now(UTC)}
    if isinstance(form.file.value, dict):  # ipywidgets 7, as on Colab
        form.file.set_trait("value", {name: {"metadata": file, "content": content}})
    else:
        form.file.value = [file | {"content": memoryview(content)}]


def filled(content, target=TARGET):
    choose(form := UploadForm(), content)
    form.target.value = target
    return form


def test_the_form_gives_the_certificate_of_the_command_and_keeps_names_as_text():
    assert UploadForm().button.disabled
    form = filled(FILE)
    assert form.target.options == ("size", "<i>same</i>", TARGET)
    assert "&lt;u&gt;.csv: 60 rows" in form.output.value
    form.delta.value = 0.1
    form.button.click()
    assert form.trained.certificate == certify_table(FILE, TARGET, 0.1).certificate
    assert "&lt;img src=x&gt;" in form.output.value
    assert not any(part in form.output.value for part in ("<img", "<i>", "Caution"))
    assert "File.</b> &lt;u&gt;.csv" in form.output.value


@pytest.mark.usefixtures("one_split")
def test_only_different_choices_for_one_file_count_against_delta():
    form = filled(FILE)
    for share, cautioned in [(0.3, False), (0.3, False), (0.4, True), (0.3, True)]:
        form.share.value = share
        form.button.click()
        assert ("2 certificates" in form.output.value) == cautioned
    choose(form, FILE + b"\n70,5;1;<s>")
    form.target.value = TARGET
    form.button.click()
    assert form.trained and "certificates for this file" not in form.output.value


@pytest.mark.usefixtures("one_split")
def test_a_second_file_keeps_the_options_but_not_the_word_given_for_the_first():
    form = filled(FILE)
    form.group.value, form.delta.value, form.independent.value = "size", 0.2, True
    form.decimal.value = ","
    form.button.click()
    choose(form, b"a,b\n1,x\n2,y", "next.csv")
    assert form.trained is None and "next.csv: 2 rows" in form.output.value
    fields = (form.group, form.delta, form.independent, form.decimal)
    assert [field.value for field in fields] == ["size", 0.2, False, ""]


@pytest.mark.usefixtures("one_split")
def test_a_file_that_is_named_by_its_path_is_read_as_it_is_now(tmp_path):
    form, path = filled(FILE), tmp_path / "here.csv"
    form.path.value = str(path)
    assert "cannot be opened" in form.output.value
    for content, rows in [(FILE, 60), (FILE + b"\n70,5;1;<s>", 61)]:
        path.write_bytes(content)
        form.button.click()
        assert form.trained.certificate.inputs["rows"] == rows


def test_a_refusal_names_the_fields_that_settle_it():
    rows = (f"p{i // 8},{i // 8 + i % 8 / 100},{i // 8 * 7 % 11 < 5}" for i in range(320))
    content = "\n".join(["who,size,ill", *rows]).encode()
    form = filled(content, "ill")
    form.button.click()
    for part in ("the field “group”", "the box “independent rows”"):
        assert part in form.output.value and "--" not in form.output.value
    form.independent.value = True
    form.button.click()
    assert "was not tested" in form.output.value
    form.group.value, form.independent.value = "who", False
    form.button.click()
    assert form.trained.certificate == certify_table(content, "ill", groups="who").certificate


def test_the_encoding_can_be_named():
    form = filled("Größe,Art\n1,a\n".encode("cp850"))
    form.encoding.value = "cp850"
    assert form.target.options == ("Größe", "Art")


@pytest.mark.usefixtures("one_split")
def test_a_refusal_replaces_the_earlier_certificate():
    form = filled(FILE)
    form.button.click()
    form.target.value = "<q>"
    form.button.click()
    assert form.trained is None
    assert "there is no column &#x27;&lt;q&gt;" in form.output.value
    assert "With confidence" not in form.output.value


@pytest.mark.usefixtures("one_split")
def test_an_option_settles_an_ambiguous_file():
    form = filled(FILE.replace(b"\n0,5", b"\n1,5").replace(b",5;", b",500;"))
    assert "the field “decimal”" in form.output.value and "--" not in form.output.value
    form.decimal.value = ","
    form.button.click()
    assert form.trained.features[0].centre < 60


@pytest.mark.usefixtures("one_split")
def test_the_upload_of_ipywidgets_7():
    form = UploadForm()
    form._receive({"owner": form.file, "new": {"table.csv": {"metadata": {}, "content": FILE}}})
    form.target.value = TARGET
    form.button.click()
    assert form.trained.certificate.inputs["rows"] == 60


@pytest.mark.parametrize("static", ["0", "1"])
def test_on_the_site_the_form_says_how_to_get_it(static, monkeypatch):
    shown = []
    monkeypatch.setenv("PACNB_STATIC", static)
    monkeypatch.setattr(upload, "display", lambda bundle, raw: shown.append(bundle["text/html"]))
    monkeypatch.setattr(upload, "show_live", lambda *widgets: shown.append("the form"))
    UploadForm()._ipython_display_()
    assert ("pacnb lab" if static == "1" else "the form") in shown[0]
