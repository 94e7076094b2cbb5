"""People are told once, through Apprise, of what the policy warns or fails on."""

import json
import logging
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from drift.store import outbox
from drift.store.outbox import notify
from tests.loopback import LoopbackServer
from tests.weekly.weeks import prices, put, watch


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_up = self.path not in self.server.down
        if is_up:
            self.server.got.append((self.path, message["message"]))
        self.send_response(200 if is_up else 500)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def chat(monkeypatch):
    with LoopbackServer(Hook) as server:
        server.got, server.down = [], set()
        server.url = f"json://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("RIDESCORE_NOTIFY", f"{server.url}/hunter2")
        yield server


def test_a_run_sends_one_digest_of_its_new_findings_with_their_owners(either_store, chat, week):
    watch(*({"id": n, "path": f"{n}.csv", "owner": f"team {n}"} for n in "abc"), removal="warn")
    for name in "abc":
        put(f"{name}.csv", prices())
    week()
    put("a.csv", prices().drop(columns="fuel"))
    put("b.csv", prices().drop(columns="price"))
    put("c.csv", prices().assign(brand="x"))
    week()
    week()
    ((_, digest),) = chat.got
    assert [f"owner team {name}" in digest for name in "abc"] == [True, True, False]
    assert "removed 'fuel'" in digest
    put("c.csv", prices())
    put("a.csv", prices()[["station", "price"]])
    week()
    assert ["team b" in digest for _, digest in chat.got] == [True, False]


def test_what_failed_is_sent_later_to_those_alone_who_missed_it(chat, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("RIDESCORE_NOTIFY", f"{chat.url}/one, {chat.url}/hunter2 hunter2://x")
    chat.down = {"/hunter2"}
    warnings = notify("Held", {"key": ["why"]})
    assert [warning[:9] for warning in warnings] == ["address 2", "address 3"]
    chat.down = set()
    monkeypatch.setenv("RIDESCORE_NOTIFY", f"{chat.url}/one {chat.url}/hunter2")
    assert notify("Held", {}) == notify("Held", {"key": ["why"]}) == []
    assert chat.got == [("/one", "why"), ("/hunter2", "why")]
    assert "hunter2" not in f"{warnings} {caplog.text}"
    assert b"hunter2" not in Path("data/drift/history.sqlite").read_bytes()


def test_an_address_that_keeps_failing_gets_later_messages_and_its_retries_end(chat, monkeypatch):
    def one_target_fails(address, title, body):
        chat.got.append(body)
        return "did not take a message"

    monkeypatch.setattr(outbox, "send_notification", one_target_fails)
    notify("News", {"first": ["first"]})
    notify("News", {"second": ["second"]})
    assert chat.got == ["first", "first", "second"]
    said = [notify("News", {}) for _ in range(3)]
    assert ["given up" in " ".join(warnings) for warnings in said] == [True, True, False]
    assert sorted(chat.got) == ["first"] * 3 + ["second"] * 3


@pytest.mark.parametrize(
    ("form", "acting"), [("html", "<b>"), ("markdown", "[x](y)"), ("text", "")]
)
def test_a_publishers_text_stays_text(form, acting, chat, monkeypatch):
    monkeypatch.setenv("RIDESCORE_NOTIFY", f"{chat.url}/?format={form}")
    notify("News", {"key": ["<b> [x](y) <!channel> @everyone \x1b[2J"]})
    ((_, body),) = chat.got
    assert not [
        each for each in (acting, "<!channel", "@everyone", "\x1b") if each and each in body
    ]


def test_a_message_too_long_for_its_service_comes_in_parts(chat):
    notify("News", {str(n): ["x" * 1000] for n in range(40)})
    assert [body.count("x") > 0 for _, body in chat.got] == [True, True]


def test_with_no_address_nothing_is_stored():
    assert (notify("News", {"key": ["why"]}), Path("data").exists()) == ([], False)


@pytest.mark.parametrize("library", ["apprise", "urllib3.connectionpool"])
def test_the_hosts_own_records_are_still_logged_after_sending(library, chat, caplog):
    caplog.set_level(logging.DEBUG)
    assert notify("News", {"key": ["why"]}) == []
    logging.getLogger(library).debug("the host's record")
    assert caplog.messages[-1:] == ["the host's record"]
    assert "hunter2" not in caplog.text
