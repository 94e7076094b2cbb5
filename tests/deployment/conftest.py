import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
import requests
from playwright.sync_api import expect

from tests.checkout import ROOT
from tests.services import free_port

PATIENCE_MS = 120_000


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.5)
    return found


class Make:
    """The Makefile's targets, on this environment and a Dagster home of the test's own."""

    def __init__(self, home):
        self.home = home
        self.command = ["make", "-C", ROOT, "-o", "install"]
        self.command += [f"VENV={sys.prefix}", f"DAGSTER_HOME={home}"]

    def run(self, target):
        result = subprocess.run([*self.command, target], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    def ui(self):
        return serving(lambda port: [*self.command, "ui", f"PORT={port}"])


@contextmanager
def serving(command):
    """The address of the webserver that `command(port)` starts."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def answers():
        assert server.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/server_info", timeout=60).ok

    with subprocess.Popen(command(port), process_group=0) as server:
        try:
            wait_for(answers)
            yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture
def make(tmp_path):
    return Make(tmp_path / "dagster")


class Visitor:
    """Someone at Dagster's UI, in a browser that reaches nothing else."""

    def __init__(self, browser, url):
        expect.set_options(timeout=PATIENCE_MS)
        self.browser, self.url = browser, url
        self.open_window()

    def open_window(self):
        """A new window, with nothing cached."""
        url = self.url
        self.page = self.browser.new_page(base_url=url, viewport={"width": 1500, "height": 950})
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.route(lambda address: not address.startswith(url), lambda route: route.abort())

    def open_check(self, asset, check):
        self.page.goto(f"/assets/{asset}?view=checks&checkDetail={check}")

    def sees(self, text, exact=False):
        expect(self.page.get_by_text(text, exact=exact).first).to_be_visible()

    def sees_bullet(self, text):
        """A list item with just this text, so that it does not run into another."""
        item = self.page.get_by_role("listitem").and_(self.page.get_by_text(text, exact=True))
        expect(item.first).to_be_visible()

    def does_not_see(self, text):
        expect(self.page.get_by_text(text)).to_have_count(0)

    def row(self, name):
        named = self.page.get_by_text(name, exact=True)
        return self.page.get_by_role("row").filter(has=named).first

    def markdown(self, name):
        """A short entry is drawn in its row, and a long one behind a link."""
        (row := self.row(name)).wait_for()
        if not row.get_by_text("[Show Markdown]").count():
            return row
        row.get_by_text("[Show Markdown]").click()
        return self.page.get_by_role("dialog")

    def ask(self, query):
        return self.page.request.post("/graphql", data={"query": query}).json()["data"]

    def reload_definitions(self, edit):
        """Press the button, and wait until the server has this text in a column's description.

        A window that leaves the page before it has fetched the new definitions keeps the old ones
        in its cache, so the visit goes on in a new one.
        """
        self.page.goto("/assets")
        self.page.get_by_role("button", name="Reload definitions").click()
        columns = "... on TableSchemaMetadataEntry { schema { columns { description } } }"
        query = f"{{ assetNodes {{ metadataEntries {{ {columns} }} }} }}"
        wait_for(lambda: edit in str(self.ask(query)))
        self.page.close()
        self.open_window()

    def runs(self):
        """Each run's id and status, the newest first."""
        found = self.ask("{ runsOrError { ... on Runs { results { id status } } } }")
        return [(run["id"], run["status"]) for run in found["runsOrError"]["results"]]

    def press(self, button, *endings):
        """Press a button, and wait for the runs that it starts to end in these ways."""
        before = len(self.runs())
        button.click()

        def ended():
            new = [status for _, status in self.runs()[::-1][before:]]
            return len(new) >= len(endings) and set(new) <= {"SUCCESS", "FAILURE"} and new

        assert wait_for(ended) == list(endings)

    def button(self, name):
        """The first button with this label, beside which it may have an icon."""
        label = re.compile(rf"^\s*{name}\s*$")
        return self.page.get_by_role("button").filter(has_text=label).first

    def launch(self, button, ending):
        """Press a button that starts a run, and follow that run to its end."""
        self.page.get_by_role("button", name=button).first.click()
        self.page.goto(self.page.get_by_role("link", name="View", exact=True).get_attribute("href"))
        self.sees(ending, exact=True)

    def launch_with(self, setting, text):
        """In an open launchpad, type between a setting's empty quotes."""
        self.page.locator(".cm-s-config-editor").get_by_text(setting, exact=True).click()
        self.page.keyboard.press("End")
        self.page.keyboard.press("ArrowLeft")
        self.page.keyboard.type(text)
        self.page.wait_for_timeout(3000)  # The editor hands its text on only after a pause.
        self.sees("No errors")
