"""What history and a dead webhook cost the live loop, and a million entries' speed and size."""

import statistics
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import cycle, islice

import numpy as np
from PIL import Image

import teachbox
from teachbox.core.event_ids import first_at
from teachbox.live.history_writer import HistoryWriter
from teachbox.live.watcher import Watcher
from teachbox.media.images import encode_jpeg
from teachbox.media.previews import picture_of
from teachbox.sources.base import Frame
from teachbox.store.class_ids import class_ids
from teachbox.store.history import erasing, reading, writing
from teachbox.store.history.selection import Selection
from teachbox.store.history.settings import HistorySettings
from teachbox.store.history.writing import Media, NewEntry, Series
from teachbox.webhooks.settings import WebhookSettings
from teachbox.webhooks.webhook import Webhook
from tools.kit.datasets import photo_set
from tools.kit.ports import free_port
from tools.kit.report import print_table

ONE_THREAD = True

FPS = 15
FIELDS = {"confidence": 0.9312, "area": [0.3571, 0.2857, 0.2857, 0.5]}
ROOMY = HistorySettings(days=60)


def cpu_ms(work, clock=time.thread_time):
    start = clock()
    work()
    return 1000 * (clock() - start)


def loop_cost(box, frames, rounds, targets):
    """A round is a second of a moving scene with one trigger. The watchers take turns at them."""

    def one_second(watcher, number):
        watcher.trigger(0)
        for step in range(FPS):
            picture = frames[number // 5 % len(frames)][step % 2]
            watcher.process(Frame(picture, time.monotonic() + number + step / FPS), live=True)

    with ExitStack() as stack:
        names = "alone", "history", "a dead webhook"
        watchers = {name: stack.enter_context(closing(Watcher("bench", box))) for name in names}
        writer = stack.enter_context(HistoryWriter(watchers["history"], HistorySettings()))
        dead = WebhookSettings(f"http://127.0.0.1:{free_port()}/", picture=True)
        stack.enter_context(Webhook(watchers["a dead webhook"], dead))
        loop, beside = {name: [] for name in names}, 0.0
        for number in range(rounds):
            others = time.process_time() - time.thread_time()
            for name in np.roll(names, number):
                loop[name].append(cpu_ms(lambda w=watchers[name], n=number: one_second(w, n)))
                writer.written.result()
            beside += time.process_time() - time.thread_time() - others
    more = {n: 100 * (float(np.median(np.divide(loop[n], loop["alone"]))) - 1) for n in names}
    rows = [(name, statistics.median(loop[name]) / FPS, more[name]) for name in names]
    print_table(["The loop", "CPU ms a frame", "% more"], rows)
    entries = sum(row["count"] for row in reading.counts(box.store, Selection(), "day"))
    print_table(["Entries", "CPU ms each, on other threads"], [(entries, 1000 * beside / entries)])
    for name in names[1:]:
        targets.at_most(f"% more CPU in the loop with {name}", more[name], 3)


def fill(store, count, days):
    """Verdicts on all classes but the last, which has only the oldest hundred."""
    erasing.clear(store.folder)
    *common, rare = (
        Series("bench", "verdict", id, id)
        for id in class_ids(store.bindings, store.classes()).values()
    )
    times = np.linspace(time.time() - days * 86_400, time.time(), count)
    entries = (
        NewEntry(first_at(when), rare if n < 100 else common[n % len(common)], FIELDS, None)
        for n, when in enumerate(times)
    )
    while batch := list(islice(entries, 50_000)):
        writing.add(store.folder, batch, ROOMY)


def queries(store, count, targets):
    def chosen(label=None, since=None, until=None):
        return Selection.parse("bench", label, None, since, until)

    asked = {
        "The newest 50": lambda: reading.page(store, chosen(), 50),
        "50 from 20 hours ago": lambda: reading.page(store, chosen(until="20h"), 50),
        "50 of a rare class": lambda: reading.page(store, chosen([*store.classes()][-1]), 50),
        "A day's counts by hour": lambda: reading.counts(store, chosen(since="24h"), "hour"),
        "All counts by day": lambda: reading.counts(store, chosen(), "day"),
    }
    times = {name: [] for name in asked}
    for days in 1, 29:
        fill(store, count, days)
        for name, ask in asked.items():
            assert ask()
            times[name].append(statistics.median(cpu_ms(ask) for _ in range(9)))
    header = f"CPU ms, of {count:,} entries", "in one day", "in 29 days"
    print_table(header, [(name, *each) for name, each in times.items()])
    targets.at_most("Slowest query, CPU ms", max(map(max, times.values())), 100)


def megabytes(folder):
    total = 0
    for path in folder.glob("history*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total / 1e6


@contextmanager
def sampling(folder):
    """Gives the sizes of the file and its journal, looked at every millisecond."""
    sizes, ended = [], threading.Event()

    def look():
        while not ended.wait(0.001):
            sizes.append(megabytes(folder))

    threading.Thread(target=look, daemon=True).start()
    yield sizes
    ended.set()


def size_limit(store, frames, targets):
    """Adds pictures to the filled history, until they come to twice what it has room for."""
    bare = megabytes(store.folder)
    limits = HistorySettings(days=60, megabytes=round(3 * bare) + 10)
    crops = (np.asarray(Image.fromarray(each).resize((224, 224))) for each, _ in frames)
    media = [
        Media("0,0,1,1", encode_jpeg(crop), picture_of(frame))
        for crop, (frame, _) in zip(crops, frames, strict=True)
    ]
    turns, added, count = cycle(media), 0, 0
    with sampling(store.folder) as sizes:
        while added < 2e6 * (limits.megabytes - bare):
            batch = [
                NewEntry(
                    first_at(time.time()) + n, Series("bench", "verdict", "", ""), FIELDS, each
                )
                for n, each in enumerate(islice(turns, writing.batch_size(limits)))
            ]
            writing.add(store.folder, batch, limits)
            added, count = added + sum(entry.size for entry in batch), count + len(batch)
    header = "MB without pictures", "kB an entry with them", "MB added", "Limit", "Largest size"
    print_table(header, [(bare, added / count / 1000, added / 1e6, limits.megabytes, max(sizes))])
    targets.at_most("Largest size, MB", max(sizes), limits.megabytes)


def add_arguments(parser):
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=200)


def run(arguments, targets):
    photos = photo_set(arguments.data, "rubbish")
    shown = [
        np.asarray(Image.open(paths[-1]).convert("RGB").resize((640, 480)))
        for paths in photos.values()
    ]
    frames = [(picture, np.roll(picture, 24, axis=1)) for picture in shown]
    with teachbox.open(arguments.scratch / "store") as box:
        for label, paths in photos.items():
            box.teach(label, paths[:17])
        box.refit()
        loop_cost(box, frames, arguments.rounds, targets)
        queries(box.store, arguments.entries, targets)
        size_limit(box.store, frames, targets)
