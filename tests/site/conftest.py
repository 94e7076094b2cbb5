import re

import pytest

from tests.package.conftest import package as package
from tests.package.conftest import town as town

MARKUP = (
    "</script><script>document.title=1</script><img src=x> [a](b) **b** | {{ 7 }} https://x.org"
)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def visit(browser):
    """Open a file, by default on a phone. No page may reach a host or log a complaint."""
    complaints = []

    def open_page(path, **options):
        page = browser.new_page(**PHONE | options)
        page.set_default_timeout(15_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on(
            "request",
            lambda r: (
                r.is_navigation_request()
                or r.url[:5] == "data:"
                or (r.url[:5] == "file:" and re.search(r"/(versions\.css|rows/.+\.js)$", r.url))
                or complaints.append(r.url)
            ),
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    assert complaints == []


@pytest.fixture
def named(town):
    """The town, whose map is labelled through a reference."""
    town.add_column("streets", "name", "string", ["ELM RD", "RUE DE L'ÉGLISE", "ELM RD"])
    town.entry("streets", "name")["label"] = "Street"
    town.entry("scores", "ridescore_v1").update(label="Score", unit="points")
    town.data["scores"] = town.data["scores"].take([2, 1, 0])
    town.manifest["map"].update(label="name", show=["function", "width"])
    return town


@pytest.fixture
def marked_up(town):
    """A package with markup wherever a description, the data or a source can put text."""
    town.add_column("streets", "free", "string", ["<i>x</i>", "W" * 500, None])
    town.manifest["map"].update(label="free")
    town.publish()
    town.url = MARKUP
    town.descriptions["streets"].update(title=MARKUP, description=MARKUP)
    texts = dict.fromkeys(("label", "unit", "description", "source"), MARKUP)
    town.add_column("streets", '"><b>', "string", [MARKUP] * 3, values={MARKUP: MARKUP}, **texts)
    town.set("streets", "free", [MARKUP, "W" * 500, None])
    town.entry("streets", "width").update(unit=MARKUP)
    town.manifest["map"].update(colour='"><b>')
    town.manifest.update(title=MARKUP, description=MARKUP, sources=[MARKUP], publisher=MARKUP)
    return town.publish().path
