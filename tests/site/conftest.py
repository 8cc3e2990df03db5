import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pacbook.site.browser import SHORT_VISITS, chromium, serving
from pacbook.site.build import build_site


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The built book: the folder that PACNB_SITE names, or else a fresh build."""
    if built := os.environ.get("PACNB_SITE"):
        return Path(built).resolve()
    out = tmp_path_factory.mktemp("site")
    build_site(out, pdf=True)
    return out


@pytest.fixture(scope="session")
def url(site):
    with serving(site) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)  # other tests may be busy on the same cores
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with chromium(
        SHORT_VISITS, *offline * (os.environ.get("PACNB_FULL_PYODIDE") != "1")
    ) as launched:
        yield launched
