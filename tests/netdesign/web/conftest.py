import pytest

from tests.netdesign.web.planner import App, Planner


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with App(tmp_path_factory.mktemp("studies")) as running:
        yield running


@pytest.fixture
def planner_at(browser):
    """Gives a planner at an app's first page. The test fails on a script error or an outside request."""
    trouble = []
    with browser.new_context(viewport={"width": 1024, "height": 768}) as context:

        def planner_at(app):
            planner = Planner(context, app, trouble)
            planner.page.goto(app.first_page)
            return planner

        yield planner_at
    assert not trouble


@pytest.fixture
def planner(planner_at, app):
    return planner_at(app)
