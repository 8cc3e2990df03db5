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


def lifetime(fixture_name, config):
    """Playwright holds the thread's event loop, which tests in other folders need."""
    return "session" if all("tests/site" in path for path in config.args) else "module"


@pytest.fixture(scope=lifetime)
def launched(site):  # after the build, which starts a Playwright of its own
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with chromium(SHORT_VISITS, *offline * (os.environ.get("PACNB_FULL_PYODIDE") != "1")) as one:
        yield one


@pytest.fixture(scope="module")
def browser(launched):
    expect.set_options(timeout=60_000)  # other tests may be busy on the same cores
    yield launched
    for context in launched.contexts:
        context.close()
