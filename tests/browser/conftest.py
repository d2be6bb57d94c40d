import pytest

from tests.browser import harness


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    """The server: `.url`, `.log`, and its private `.home`, `.temp` and `.data` folders."""
    with harness.serve(tmp_path_factory.mktemp("app")) as running:
        yield running


# Playwright keeps an event loop running, which would get in the way of tests outside this folder.
@pytest.fixture(scope="module")
def browser():
    with harness.chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with harness.new_page(browser) as opened:
        yield opened


@pytest.fixture(scope="session")
def settle():
    return harness.settle
