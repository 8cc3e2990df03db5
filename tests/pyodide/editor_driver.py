"""Use an editor of a page, as a reader does."""

from playwright.sync_api import expect

SLOW = 600_000  # milliseconds; only a test that fails waits so long
#: Or the page is drawn anew sixty times a second, for as long as Python is at work.
STILL = "progress { appearance: none }"


class Editor:
    """The editor of the code cell at `place`, in a page or a frame."""

    def __init__(self, page, place):
        self.page = page
        self.frame = page.locator(f""".pacnb-editable[data-cell*='"place": {place},']""")
        self.text = self.frame.locator(".prism-code-editor textarea")
        self.status = self.frame.locator(".pacnb-status")
        self.output = self.frame.locator(".pacnb-output")

    def button(self, name):
        return self.frame.locator(f".pacnb-buttons .pacnb-{name}")

    def start(self, code=None):
        if code is not None:
            self.text.fill(code)
        self.frame.locator(".pacnb-check, .pacnb-run").click()

    def wait(self):
        busy = "[data-busy], [aria-busy], .pacnb-output figure:not([data-ready])"
        self.page.wait_for_function(f"!document.querySelector('{busy}')", timeout=SLOW, polling=50)
        return self.output.text_content()

    def run(self, code=None):
        """What the cell shows once the code has run."""
        self.start(code)
        return self.wait()

    def shows(self, words):
        expect(self.output).to_contain_text(words, timeout=SLOW)

    def slide(self, stops):
        """Move the sliders of the reader's explorer and the book's. Gives the read-outs of each."""
        figures = self.frame.locator("figure.pacnb-explorer")
        figures.evaluate_all(
            """(figures, stops) => figures.forEach((figure) => {
                const inputs = [...figure.querySelectorAll('input')];
                inputs.forEach((input, i) => (input.value = stops[i] ?? input.defaultValue));
                inputs[0].dispatchEvent(new Event('input'));
            })""",
            stops,
        )
        self.wait()
        return [figure.locator("dd").all_text_contents() for figure in figures.all()]

    def curves(self):
        """The heights that the reader's explorer and the book's have drawn."""
        return self.frame.locator("figure.pacnb-explorer").evaluate_all(
            """(figures) => figures.map((figure) => [...Bokeh.index]
                .filter((view) => figure.contains(view.el))
                .flatMap((view) => view.model.renderers ?? [])
                .flatMap((renderer) => [...(renderer.data_source.data.y ?? [])]))"""
        )
