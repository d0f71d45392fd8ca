import pytest

try:
    from benchmarks import harness
    from tests.browser.actions import failures
except ImportError:  # A bare training machine has no Playwright.
    collect_ignore_glob = ["*.py"]


@pytest.fixture(scope="package")
def address():
    with harness.server() as address:
        yield address


@pytest.fixture(scope="package")
def browser():
    with harness.chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, address):
    """Opens pages. Every test also shows that none had an error or asked another origin."""
    contexts, trouble = [], []

    def watch(request):
        if not request.url.startswith((address, "data:", "blob:")):
            trouble.append(request.url)

    def visit(path="", *, wait=True, **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1440, "height": 1200}} | options)
        )
        page = contexts[-1].new_page()
        page.on("request", watch)
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.goto(path if path.startswith(address) else f"{address}/{path}")
        if wait:
            harness.settle(page)
        return page

    yield visit
    for context in contexts:
        trouble += failures(context.pages[0])
        context.close()
    assert not trouble
