import socket
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from unittest.mock import ANY, Mock

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

import teachbox.evaluation
from teachbox.media.images import encode_jpeg, load_picture
from teachbox.sync.backup import export_chunks
from teachbox.web.api import files, sync, watching
from tests.drawn import save_video, view, views
from tests.web.rig import API, STRIPES, missing_source, running
from tools.kit.waiting import eventually

STAMP = {"id": ANY, "time": ANY}
ODD_LABEL = '../<b>"Tür" \\ 100% & ?#'


def jpeg(thing, number=0):
    return encode_jpeg(view(thing, number))


def test_a_timed_take_is_announced_and_recognised(device):
    with device.events() as next_named:
        assert next_named("state")["classes"] == []
        take = device.ask("POST", "takes", {"label": ODD_LABEL, "seconds": 0.2})["take"]
        assert device.box.classes() == {ODD_LABEL: take["size"]}
        assert next_named("take_began") == STAMP | {"label": ODD_LABEL}
        assert next_named("take_ended")["take"] == take
        eventually(lambda: next_named("reading")["label"] == ODD_LABEL)


def test_a_hold_lasts_while_its_heartbeats_come_and_can_be_cancelled(device):
    path = f"holds/{device.ask('POST', 'holds', {'label': 'mug'})['id']}"
    assert device.request("POST", "holds", {"label": "apple"}).status == 400
    for _ in range(20):
        device.wait_for_frames(1)
        assert device.ask("PUT", path) == {"over": False, "sounding": False}
    assert device.ask("DELETE", f"{path}?cancel=true") == {"take": None}
    assert device.box.classes() == {}


def test_a_phone_that_is_the_source_and_drops_off_ends_its_take():
    with running(missing_source()) as device:
        assert device.request("GET", "frame").json == {"error": "Nothing is plugged in."}
        device.ask("POST", "frame?sender=a", jpeg("mug"))
        assert device.request("POST", "frame?sender=b", jpeg("key")).status == 409
        device.ask("POST", "holds", {"label": "mug"})
        device.ask("POST", "frame?sender=a", jpeg("mug"))
        eventually(lambda: device.box.classes() == {"mug": 1} and device.watcher.lost)
        assert device.ask("POST", "frame?sender=b", jpeg("mug"))["label"] == "mug"


def test_a_trigger_gives_one_verdict(taught):
    with taught.events() as next_named:
        taught.show("apple")
        verdict = taught.ask("POST", "trigger")
        assert verdict["label"] == "apple"
        assert next_named("verdict") == verdict
    assert taught.metric("verdicts_total") == 1


def test_a_trigger_without_a_source_is_unknown():
    with running(missing_source()) as device:
        assert device.ask("POST", "trigger") == STAMP | {
            "label": None,
            "best": None,
            "confidence": 0,
            "area": None,
            "flaw": None,
        }


def test_classify_names_the_nearest_examples(taught):
    answer = taught.ask("POST", "classify", jpeg("apple", 9))
    assert (answer["label"], answer["nearest"][0]["label"]) == ("apple", "apple")
    crop = taught.request("GET", f"examples/{answer['nearest'][0]['id']}/picture").body
    assert taught.box.classify(load_picture(crop)).label == "apple"


def test_classify_takes_a_form_of_one_file(taught):
    photo = "apple.jpg", jpeg("apple", 9)
    assert taught.upload(photo, to="classify").json["label"] == "apple"
    assert taught.upload(photo, photo, to="classify").status == 400


def test_a_video_is_taught_as_one_file_and_classified_as_one(device):
    video = save_video(Path("apple.mp4"), views("apple")).read_bytes()
    outcome = device.upload("apple", ("apple.MP4", video), ("cut.mp4", video[:40])).json
    assert outcome == {
        "taught": 1,
        "known": 0,
        "problems": [
            "cut.mp4 can't be read: it is a video that is damaged, cut short or coded in a "
            "rare way."
        ],
    }
    assert device.box.classes()["apple"] > 1
    device.box.teach("mug", views("mug"))
    assert device.ask("POST", "classify", video)["label"] == "apple"


def test_refusals_are_in_the_terms_of_the_api(device):
    with teachbox.open("vectors", model="vectors:2") as other:
        other.teach("up", [np.float32([0, 1])])
        backup = b"".join(export_chunks(other.store))
    for request, status, words in [
        (("PUT", "undo"), 405, f"There is no route PUT {API}/undo."),
        (("GET", "/none"), 404, "There is no route GET /none."),
        (("GET", "advice"), 409, "Nothing has been taught yet."),
        (("POST", "restore", backup), 400, "The bundle that was sent holds examples of vectors:2"),
    ]:
        reply = device.request(*request)
        assert (reply.status, reply.json["error"][: len(words)]) == (status, words)


def test_viewers_hear_of_a_take_that_stopping_saves():
    with ExitStack() as viewing:
        with running() as device:
            next_named = viewing.enter_context(device.events())
            next_named("state")
            device.watcher.hold("mug")
            device.wait_for_frames()
        assert next_named("take_ended")["take"]["label"] == "mug"


def test_advice_is_worked_out_once_until_the_store_changes(taught, monkeypatch):
    evaluate = Mock(wraps=teachbox.evaluation.evaluate)
    monkeypatch.setattr(teachbox.evaluation, "evaluate", evaluate)
    with ThreadPoolExecutor() as askers:
        first, second = askers.map(taught.ask, ["GET"] * 2, ["advice"] * 2)
    assert (first, evaluate.call_count) == (second, 1)
    taught.box.forget("mug")
    assert taught.ask("GET", "advice")["advice"][0].startswith("Teach a second class")


def test_no_preview_is_encoded_unless_asked_for_and_viewers_share_it(device):
    with device.events():
        device.wait_for_frames(5)
    assert device.metric("previews_total") == 0
    before = device.watcher.frame_count
    replies = [device.request("GET", "frame") for _ in range(30)]
    assert load_picture(replies[0].body).shape == view("mug").shape
    assert 1 <= device.metric("previews_total") <= device.watcher.frame_count - before + 1
    seen = replies[-1].headers["Frame"]
    assert device.request("GET", f"frame?after={seen}").headers["Frame"] != seen


def test_a_stalled_viewer_holds_up_nobody_and_is_dropped(device, monkeypatch):
    monkeypatch.setattr("teachbox.web.api.requests._TIMEOUT_SECONDS", 2)
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", device.port))
        request = f"GET {API}/events?token={device.site.token} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        stalled.sendall(request.encode())
        eventually(lambda: device.metric("viewers") == 1)
        for _ in range(16):
            device.watcher.report_fault("more than a socket holds " * 40_000)
        with device.events() as next_named:
            assert device.ask("POST", "takes", {"label": "mug", "seconds": 0})["take"]
            eventually(lambda: next_named("reading")["label"] == "mug")
        eventually(lambda: device.metric("viewers") == 0)


def test_an_unsure_moment_is_kept_in_memory_and_taught_afterwards(taught):
    written = taught.box.store.latest_change()
    taught.show("stripes")
    [unsure, *_] = eventually(lambda: [m for m in taught.ask("GET", "moments") if not m["label"]])
    taught.show("mug")
    assert (unsure["kind"], taught.box.store.latest_change()) == ("unsure", written)
    path = f"moments/{unsure['id']}"
    assert taught.ask("GET", path)["nearest"]
    assert taught.ask("POST", f"{path}/teach", {"label": "stripes"})["take"]["size"] == 1
    assert taught.box.classify(STRIPES).label == "stripes"
    assert taught.request("POST", f"{path}/teach", {"label": "stripes"}).status == 404


def test_the_gallery_pages_through_takes_whose_examples_have_moved(taught):
    [take] = taught.ask("GET", "takes?label=mug")
    examples = taught.ask("GET", f"takes/{take['id']}")
    assert taught.ask("GET", f"takes/{take['id']}?limit=2&offset=1") == examples[1:3]
    taught.ask("PATCH", f"examples/{examples[0]['id']}", {"label": "apple"})
    assert taught.ask("GET", f"takes/{take['id']}?label=mug") == examples[1:]
    assert taught.ask("DELETE", f"takes/{take['id']}?label=mug") == {"examples": 3}
    assert taught.box.classes() == {"apple": 5}
    assert taught.request("GET", f"examples/{examples[1]['id']}/media").status == 404


def test_a_background_class_is_never_the_label(taught):
    taught.ask("POST", "classes/background", {"label": "mug", "background": True})
    taught.wait_for_frames()
    reading = taught.ask("GET", "")["reading"]
    assert (reading["label"], reading["best"], reading["known"]) == (None, "mug", True)


def test_uploads_pass_over_junk_name_what_is_unreadable_and_undo_as_one(device):
    parts = [
        ODD_LABEL,
        ("../../mug.jpg", jpeg("mug")),
        ("copy.JPG", jpeg("mug")),
        ("set/__MACOSX/mug.jpg", b"junk"),
        ("set/notes.txt", b"junk"),
        ("bark.wav", b"of another kind, and chosen by itself"),
        "apple",
        ("broken.png", b"no picture"),
        ("apple", jpeg("apple")),
    ]
    outcome = device.upload(*parts).json
    assert (outcome["taught"], outcome["known"]) == (2, 1)
    assert [problem.split(":")[0] for problem in outcome["problems"]] == [
        "bark.wav can't be read",
        "broken.png can't be read",
    ]
    assert device.box.classes() == {ODD_LABEL: 1, "apple": 1}
    device.ask("POST", "undo")
    assert device.box.classes() == {}


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("classify", files.MAX_CLASSIFY_BYTES),
        ("files", files.MAX_UPLOAD_BYTES),
        ("frame", watching.MAX_FRAME_BYTES),
        ("restore", sync.MAX_BACKUP_BYTES),
        ("classes", 2**20),
    ],
)
def test_an_upload_past_its_limit_is_refused_before_it_is_sent(device, path, limit):
    headers = {"Content-Length": limit + 1, "Content-Type": "multipart/form-data; boundary=EDGE"}
    reply = device.request("POST", path, headers=device.authorised | headers)
    assert (reply.status, f"{limit // 2**20} MB" in reply.json["error"]) == (413, True)


def test_an_upload_of_unstated_length_is_cut_off_at_the_limit(device):
    assert device.request("POST", "frame", iter([bytes(2**20)] * 5)).status == 413


@pytest.mark.filterwarnings("ignore:Image size")
def test_a_picture_of_too_many_pixels_is_refused_from_its_header(taught):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", 12_000, 12_000, 8, 2, 0, 0, 0)
    huge = b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT")
    for path in "classify", "frame":
        assert "megapixels" in taught.request("POST", path, huge).json["error"]
    assert "megapixels" in taught.upload("mug", ("huge.png", huge)).json["problems"][0]


def test_bad_requests_get_a_sentence_and_change_nothing(taught, caplog):
    before = taught.box.store.latest_change()
    replies = [
        taught.request(*request)
        for request in [
            ("POST", "takes", b"{"),
            ("POST", "takes", b'{"label": "\xff"}'),
            ("POST", "takes", b'{"label": "\\ud800"}'),
            ("POST", "takes", {"label": " "}),
            ("POST", "takes", {"label": "mug", "seconds": -1}),
            ("POST", "takes", {"label": "mug", "secnds": 1}),
            ("POST", "trigger", {"seconds": 1e9}),
            ("POST", "classes", {"label": "a\nb"}),
            ("POST", "classes/rename", {"label": "pear", "to": "mug"}),
            ("POST", "classes/forget", {"label": "pear"}),
            ("POST", "classes/background", {"label": "pear", "background": True}),
            ("PUT", "region", {"region": [0.5, 0, 0.6, 1]}),
            ("GET", "takes"),
            ("GET", "takes?label=mug&offset=99999999999999999999"),
            ("DELETE", "takes/none"),
            ("POST", "classify", b""),
            ("POST", "frame", b"no picture"),
            ("POST", "files", b"no form"),
            ("POST", "restore", b"no backup"),
        ]
    ]
    replies += [taught.upload(("mug.jpg", jpeg("mug"))), taught.upload("", ("a.jpg", jpeg("mug")))]
    for kind in "multipart/form-data", "multipart/form-data; boundary=EDGE":
        headers = taught.authorised | {"Content-Type": kind}
        replies.append(taught.request("POST", "files", b"--EDGE\r\nno header\r\n\r\ncut", headers))
    for reply in replies:
        assert (reply.status, reply.json["error"][-1]) == (400, "."), reply.body
    assert (taught.box.store.latest_change(), caplog.text) == (before, "")


def test_an_upload_that_breaks_off_teaches_nothing_and_leaves_no_file(device, monkeypatch):
    Path("temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(Path("temporary").absolute()))
    headers = {"Content-Length": 10**6, "Content-Type": "multipart/form-data; boundary=EDGE"}
    with closing(device.connect()) as connection:
        connection.request("POST", f"{API}/files", b"--EDGE\r\n", device.authorised | headers)
        eventually(lambda: any(Path("temporary").iterdir()))
    eventually(lambda: not any(Path("temporary").iterdir()))
    assert device.box.classes() == {}


def test_metrics_are_read_by_prometheus_and_health_follows_the_loop(device, monkeypatch):
    device.box.teach(ODD_LABEL, views("mug"))
    eventually(lambda: device.watcher.label and device.watcher.classes)
    families = text_string_to_metric_families(device.request("GET", "/metrics").body.decode())
    values = {(s.name, s.labels.get("label")): s.value for each in families for s in each.samples}
    assert values["teachbox_class_examples", ODD_LABEL] == 4
    assert values["teachbox_events_total", ODD_LABEL] == 1
    assert values["teachbox_source_up", None] == 1
    assert device.request("GET", "/health", headers={}).json == {"healthy": True}
    monkeypatch.setattr("teachbox.live.runner._HUNG_SECONDS", -1)
    assert device.request("GET", "/health", headers={}).status == 503
    monkeypatch.undo()
