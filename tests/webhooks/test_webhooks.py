import json
import logging
from base64 import b64decode

import pytest

from teachbox.media.images import load_picture
from teachbox.webhooks import webhook
from tests.controls.rig import teach_all
from tests.drawn import view
from tests.web.rig import configured, write_config
from tools.kit.command import refusal
from tools.kit.ports import free_port
from tools.kit.waiting import eventually

ODD_LABELS = ["Tür 🚪", "../x?a=b#c", "a%0d%0aClick: x", "?= =?UTF-8?Q?x?=", "{{.x}} {url}"]


@pytest.fixture
def hooked(things, monkeypatch):
    monkeypatch.setattr(webhook, "_FIRST_RETRY_SECONDS", 0.01)
    teach_all(things)
    return lambda url, more="": configured(f"[[webhook]]\nurl = '{url}'\n{more}")


def sent(receiver, count):
    eventually(lambda: len(receiver.requests) >= count)
    return [json.loads(request.body) for request in receiver.requests]


def test_json_has_a_picture_only_when_asked(hooked, receiver):
    with hooked(receiver.url, "headers = { Authorization = 'Bearer x' }") as device:
        verdict = device.push("mug")
    assert sent(receiver, 1) == [verdict | {"event_type": "verdict", "watcher": "desk"}]
    assert receiver.requests[0].headers["Authorization"] == "Bearer x"
    with hooked(receiver.url, "picture = true") as device:
        device.push("mug")
    assert load_picture(b64decode(sent(receiver, 2)[1]["picture"])).shape == view("mug").shape


def test_chosen_events_and_classes_through_a_rename_and_a_cooldown(hooked, receiver, caplog):
    chosen = "events = ['verdict', 'undone']\nclasses = ['mug', 'key', 'kye']\ncooldown = 600"
    with hooked(receiver.url, chosen) as device:
        device.ask("POST", "classes/rename", {"label": "mug", "to": "cup"})
        for thing in "apple", "mug", "mug", "key":
            device.push(thing)
        device.ask("POST", "undo")
    assert [each.get("label", each["event_type"]) for each in sent(receiver, 3)] == [
        "cup",
        "key",
        "undone",
    ]
    assert caplog.text.count("no class yet") == caplog.text.count('"kye"') == 1


def push_as_each(device, labels):
    for old, new in zip(["mug", *labels], labels, strict=False):
        device.ask("POST", "classes/rename", {"label": old, "to": new})
        device.push("mug")


@pytest.mark.parametrize("form", ["json", "ntfy"])
def test_no_label_changes_the_address_or_the_headers(hooked, receiver, form):
    with hooked(receiver.url, f"format = '{form}'\npicture = true") as device:
        push_as_each(device, ["plain", *ODD_LABELS])
        eventually(lambda: len(receiver.requests) == 6)
    varying = "Content-Length", "Filename", "Message"
    shapes = {
        (each.path, *((name, name in varying or value) for name, value in each.headers.items()))
        for each in receiver.requests
    }
    assert [shape[0] for shape in shapes] == ["/s3cret"]


@pytest.mark.parametrize("picture", ["true", "false"])
def test_ntfy_shows_each_label_as_it_is(hooked, ntfy, picture):
    with hooked(ntfy.url, f"format = 'ntfy'\npicture = {picture}") as device:
        push_as_each(device, ODD_LABELS)
        eventually(lambda: len(ntfy.messages()) == len(ODD_LABELS))
    assert [each["message"].rpartition(" (")[0] for each in ntfy.messages()] == ODD_LABELS
    assert {each["title"] for each in ntfy.messages()} == {"teachbox desk"}
    assert {"attachment" in each for each in ntfy.messages()} == {picture == "true"}


def test_retries_are_bounded_and_only_for_what_may_pass(hooked, receiver):
    receiver.statuses += [503, 429, 200, 404, 307, 500, 500, 500]
    with hooked(receiver.url, "retries = 2") as device:
        ids = [device.push("mug")["id"] for _ in range(5)]
        assert [ids.index(each["id"]) for each in sent(receiver, 9)] == [0, 0, 0, 1, 2, 3, 3, 3, 4]
    assert {each.path for each in receiver.requests} == {"/s3cret"}


def test_a_hung_receiver_holds_nothing_up_and_gets_the_newest(hooked, receiver, monkeypatch):
    monkeypatch.setattr(webhook, "_MAX_WAITING", 3)
    receiver.awake.clear()
    with hooked(receiver.url, "timeout = 60") as device:
        first = device.push("mug")["id"]
        sent(receiver, 1)
        ids = [device.push("mug")["id"] for _ in range(10)]
        receiver.awake.set()
        assert [each["id"] for each in sent(receiver, 4)] == [first, *ids[-3:]]


def test_a_timeout_is_tried_again(hooked, receiver):
    receiver.awake.clear()
    with hooked(receiver.url, "timeout = 0.1\nretries = 1") as device:
        id = device.push("mug")["id"]
        assert [each["id"] for each in sent(receiver, 2)] == [id, id]


def test_a_dead_receiver_is_logged_once_and_without_secrets(hooked, caplog):
    caplog.set_level(logging.INFO)
    with hooked(f"http://me:s3cret@127.0.0.1:{free_port()}/s3cret") as device:
        for _ in range(3):
            device.push("mug")
    assert caplog.text.count("does not answer") == 1
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("url = 'ntfy.example/s3cret'", "`url`"),
        ("url = 'http://a:s3cret/x'", "`url`"),
        ("url = 'http://a'\nevents = ['recognized']", "recognised"),
        ("url = 'http://a'\nwatchers = ['dsek']", "no watcher"),
        ('url = "http://a"\nheaders = { A = "s3cret\\nB: c" }', "`headers`"),
    ],
)
def test_slips(text, words):
    sentence = refusal("classes", "--config", write_config(f"[[webhook]]\n{text}"))
    assert words in sentence
    assert "s3cret" not in sentence
