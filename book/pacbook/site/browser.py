"""Serve a built site on loopback, and open it in Chromium."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from playwright.sync_api import Browser, BrowserType, Error, Page, sync_playwright

# The headless shell comes first: it has no windows to set up, so it opens a page sooner.
_NAMES = (
    "chromium-headless-shell",
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
)
#: The flag for pages that live for seconds: too short for optimising compilers, or for frequent
#: collections of garbage, to repay their cost.
SHORT_VISITS = (
    "--js-flags=--no-turbofan --no-maglev --single-threaded-gc "
    "--min-semi-space-size=64 --max-semi-space-size=64 --initial-old-space-size=512 "
    "--no-wasm-inlining --no-wasm-loop-unrolling --no-wasm-loop-peeling --wasm-lazy-validation "
    "--wasm-tiering-budget=100000000"
)
_SETTLED = """async () => {
    const late = () => document.querySelector('.pacnb-explorer:not([data-ready], [data-src])');
    await new Promise((done, fail) => {
        addEventListener('pacnb-ready', () => late() || done());
        setTimeout(() => late() && fail(new Error(`${late().id} did not start`)), 60_000);
        if (!late()) done();
    });
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    allow_reuse_address = os.name != "nt"  # there it would bind to a port that is in use


@contextmanager
def serving(folder: Path, port: int = 0) -> Iterator[str]:
    """Serve `folder` to this computer alone, and give its address. Port 0 takes a free one."""
    handler = partial(_QuietHandler, directory=str(folder))
    with _Server(("127.0.0.1", port), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    """A headless Chromium, started with these flags."""
    with sync_playwright() as playwright, launch(playwright.chromium, *flags) as browser:
        yield browser


def launch(driver: BrowserType, *flags: str) -> Browser:
    """Start the Chromium that `PACNB_CHROMIUM` names.

    Without that, start the first that works, of Playwright's own and those on the PATH.
    """
    named, failures = os.environ.get("PACNB_CHROMIUM"), ""
    paths = [named] if named else [driver.executable_path, *_NAMES]
    for path in filter(None, map(shutil.which, paths)):
        try:
            return driver.launch(executable_path=path, args=["--disable-quic", *flags])
        except Error:
            failures += f" {path} did not start."
    where = f" at {named}, which PACNB_CHROMIUM names" if named else ""
    raise FileNotFoundError(
        f"No working Chromium was found{where}.{failures} Put one on the PATH, name it in "
        "PACNB_CHROMIUM, or run: playwright install chromium"
    )


def visit(page: Page, url: str) -> None:
    """Open a page, and wait until its formulas are set and its explorers are live."""
    response = page.goto(url, timeout=900_000)  # the whole book is one page when it is printed
    if response and not response.ok:
        raise FileNotFoundError(f"{url} answered {response.status}")
    page.evaluate(_SETTLED)
