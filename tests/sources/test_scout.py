"""A still H.264 scene is hardly decoded, and what happens in it is seen all the same."""

import time
from functools import cache
from types import SimpleNamespace

import av
import numpy as np
import pytest

import teachbox
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.live.demand import demand_of
from teachbox.live.watcher import Watcher
from teachbox.sources import decoder, scout
from teachbox.sources.base import Demand
from teachbox.sources.decoder import LazyDecoder
from tools.kit.h264 import ENCODERS, encode, with_walker

FPS, CHANGE = 25, 4.7  # seconds; key frames come at 0, 2, 4 and 6
SCENE = np.random.default_rng(0).integers(60, 200, (18, 32, 3), np.uint8)
SCENE = SCENE.repeat(20, axis=0).repeat(20, axis=1)
LAMP = np.s_[104:112, 504:512]


def lamp(seconds):
    lit = SCENE.copy()
    lit[LAMP] = 255
    return lit


def mouse(seconds):
    picture, left = SCENE.copy(), 460 + int(60 * seconds)
    picture[100:116, left : left + 16] = np.indices((16, 16, 3))[1] // 8 * 255
    return picture


def parcel(seconds):
    picture = SCENE.copy()
    picture[200:300, 300:420] = SCENE[:100, :120]
    return picture


def walker(seconds):
    return with_walker(SCENE, seconds)


@cache
def filmed(change, encoder="constant quality"):
    times = np.arange(int(6.5 * FPS)) / FPS - CHANGE
    return list(encode((change(t) if t >= 0 else SCENE for t in times), encoder, fps=FPS))


@pytest.fixture
def watch(monkeypatch):
    """Each moment's picture, on a clock that follows the packets."""
    clock = SimpleNamespace(now=0.0, each=0.001, decoded=0.0)

    def thread_time():
        clock.decoded += clock.each
        return clock.decoded

    clocks = SimpleNamespace(monotonic=lambda: 100 + clock.now, thread_time=thread_time)
    monkeypatch.setattr(decoder, "time", clocks)
    monkeypatch.setattr(scout, "time", clocks)

    def watch(packets, region=WHOLE_FRAME, rotation=0, urgent_from=np.inf, step=1, each=0.001):
        def ask():
            return Demand([region], (224, 224), clock.now >= urgent_from)

        lazy, seen = LazyDecoder(av.CodecContext.create("h264", "r"), rotation, ask), {}
        clock.each = each
        for number, packet in enumerate(packets):
            clock.now, capture = number / FPS, lazy.receive(packet)
            if number % step == 0 and (picture := capture()) is not None:
                seen[clock.now] = np.rot90(picture, rotation // 90) if rotation else picture
        return seen

    return watch


def first(seen, condition):
    return next(time for time, picture in seen.items() if condition(picture)) - CHANGE


def differs(picture, place):
    return np.abs(picture.astype(int) - SCENE)[place].mean() > 20


def is_lit(picture):
    return picture[LAMP].mean() > 225


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_still_scene_is_repeated_until_someone_walks_in(watch, encoder):
    seen = watch(filmed(walker, encoder))
    assert len({id(picture) for time, picture in seen.items() if 4.3 < time < CHANGE}) == 1

    # With nothing of the scout's smear. B-frames come two packets late.
    late = 2 * (encoder == "B-frames")
    picture = seen[(round((CHANGE + 0.9) * FPS) + late) / FPS].astype(int)
    true, empty = (np.abs(picture - walker(t))[180:300, 56:96].mean() for t in (0.9, 0))
    assert true < 20 < 40 < empty


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_sudden_change_is_seen_within_a_second(watch, encoder):
    seen = watch(filmed(parcel, encoder))
    assert first(seen, lambda picture: differs(picture, np.s_[200:300, 300:420])) < 1


@pytest.mark.parametrize("encoder", ["constant quality", "constant rate", "B-frames"])
@pytest.mark.parametrize("step", [1, 2, 5])
def test_it_rests_from_one_key_frame_to_the_next(watch, encoder, step):
    seen = watch(filmed(lamp, encoder), step=step)
    assert len({id(picture) for time, picture in seen.items() if 4.5 < time < 6}) == 1


def test_the_smallest_change_shows_by_the_next_key_frame(watch):
    assert first(watch(filmed(lamp)), is_lit) == pytest.approx(6 - CHANGE)


@pytest.mark.parametrize(
    ("region", "rotation"), [(Region(0.7, 0.2, 0.2, 0.2), 0), (Region(0.6, 0.7, 0.2, 0.2), 90)]
)
def test_a_small_region_sees_small_things_move(watch, region, rotation):
    seen = watch(filmed(mouse), region, rotation)
    assert first(seen, lambda picture: differs(picture, np.s_[100:116, 460:530])) < 1


def test_a_stream_without_whole_key_frames_is_decoded_throughout(watch, monkeypatch):
    monkeypatch.setitem(ENCODERS, "refresh", {"tune": "zerolatency", "intra-refresh": "1"})
    seen = watch(filmed(lamp, "refresh"))
    assert len(seen) >= 6.3 * FPS
    assert first(seen, is_lit) < 0.2


def test_a_take_or_a_trigger_gets_the_true_picture_at_once(watch):
    assert first(watch(filmed(lamp), urgent_from=5), is_lit) == pytest.approx(5 - CHANGE)


def test_few_frames_a_second_are_each_the_newest(watch):
    assert first(watch(filmed(lamp), step=2 * FPS - 10), is_lit) == pytest.approx(4.8 - CHANGE)


def test_a_slow_board_leaves_no_more_than_it_can_catch_up_with(watch, monkeypatch):
    waiting, decode = [], LazyDecoder._decode

    def noting(self, group, leave=0):
        waiting.append(len(group.undecoded))
        return decode(self, group, leave)

    monkeypatch.setattr(LazyDecoder, "_decode", noting)
    watch(filmed(walker), each=0.025)
    assert 10 <= max(waiting) <= 12


def test_a_cpu_clock_too_coarse_to_time_a_packet_does_no_harm(watch):
    assert first(watch(filmed(lamp), each=0), is_lit) == first(watch(filmed(lamp)), is_lit)


def test_a_busy_board_is_not_taken_for_a_slow_one(watch, monkeypatch):
    decoded, is_whole = [], decoder.is_whole_if_key

    def held_up(frame):
        time.sleep(0.025)  # as when other threads have the cores
        decoded.append(decoder.time.monotonic() - 100)
        return is_whole(frame)

    monkeypatch.setattr(decoder, "is_whole_if_key", held_up)
    decoder.time.thread_time, decoder.time.perf_counter = time.thread_time, time.perf_counter
    watch(filmed(lamp))
    assert decoded
    assert not [moment for moment in decoded if 2.1 < moment < CHANGE]


def test_watchers_ask_for_their_regions_and_hurry_for_a_take_or_a_trigger():
    with teachbox.open("a", region=(0, 0, 0.5, 1)) as a, teachbox.open("b") as b:
        watchers = [Watcher("a", a), Watcher("b", b)]
        assert demand_of(watchers) == ([Region(0, 0, 0.5, 1), WHOLE_FRAME], (448, 224), False)
        watchers[1].trigger()
        watchers[0].hold("mug")
        assert all(demand_of([watcher]).urgent for watcher in watchers)
        for watcher in watchers:
            watcher.close()
        assert not demand_of(watchers).urgent
