"""The picture path from end to end, beside the usual recipe.

The usual recipe is Pillow, numpy, the same network as float in ONNX Runtime (from
tools.models.export_float_mobilenet) and scikit-learn's k-NN.
"""

import json
import os
import statistics
import subprocess
import time
from contextlib import ExitStack, closing
from itertools import cycle

import numpy as np
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier

import teachbox
from teachbox.benchmark.filling import fill
from teachbox.evaluation import evaluate
from teachbox.live.watcher import Watcher
from teachbox.sources.base import Frame
from tools.kit import timing
from tools.kit.command import TEACHBOX
from tools.kit.datasets import PHOTO_SETS, camera_frames, mosaic, photo_set
from tools.kit.http_camera import HttpCamera
from tools.kit.report import print_table

ONE_THREAD = True


class UsualRecipe:
    def __init__(self, onnx_file):
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(onnx_file, options)
        self._neighbours = KNeighborsClassifier(3)

    def embed(self, image):
        picture = np.asarray(image.resize((224, 224), Image.Resampling.BILINEAR), np.float32)
        return self._session.run(None, {"picture": picture[None] - 114})[0]

    def fit(self, classes):
        vectors = [self.embed(Image.open(path).convert("RGB")) for c in classes for path in c]
        labels = [number for number, paths in enumerate(classes) for _ in paths]
        self._neighbours.fit(np.vstack(vectors), labels)

    def classify(self, image):
        return self._neighbours.predict(self.embed(image))


def frame_to_label(box, usual, frames, targets):
    frame = cycle(frames)
    times = timing.race(
        {
            "teachbox": lambda: box.classify(next(frame)),
            "usual recipe": lambda: usual.classify(Image.fromarray(next(frame))),
        }
    )
    print_table(["640×480 frame to label, ms", *times], [["1,000", *times.values()]])
    targets.at_least("Frame to label, × usual", times["usual recipe"] / times["teachbox"], 2.5)


def large_photos(box, usual, data, work, targets):
    photo, folder = mosaic(data, 4000, 3000), work / "large"
    folder.mkdir()
    for number in range(24):
        Image.fromarray(np.roll(photo, 150 * number, 1)).save(folder / f"{number}.jpg", quality=92)
    paths = list(folder.iterdir())

    def teach():
        box.teach("large", folder)
        box.undo()

    times = timing.race(
        {
            "import": teach,
            "watch": lambda: list(teachbox.watch(box, folder)),
            "classify, one thread": lambda: list(map(box.classify, paths)),
            "classify": lambda: box.classify_many(folder),
            "usual recipe": lambda: [usual.classify(Image.open(p).convert("RGB")) for p in paths],
        },
        rounds=2,
    )
    each = [milliseconds / len(paths) for milliseconds in times.values()]
    print_table(["ms a photo", *times], [["12 megapixels", *each]])
    targets.at_most("12 MP watch, × classify", times["watch"] / times["classify, one thread"], 1.1)
    for job in "import", "classify":
        targets.at_least(f"12 MP {job}, × usual", times["usual recipe"] / times[job], 3)


def still_scene(box, frames, targets):
    """The loop's CPU time at 15 frames a second; what a camera's driver takes is not counted."""
    rng = np.random.default_rng(0)
    noisy = [(frames[0] + rng.normal(0, 2, frames[0].shape)).clip(0, 255) for _ in range(8)]
    shares = {}
    for scene, pictures in ("moving", frames), ("still", np.array(noisy, np.uint8)):
        with closing(Watcher("bench", box)) as watcher:
            started, cpu = time.monotonic(), time.process_time()
            for _, picture in zip(range(150), cycle(pictures)):
                time.sleep(1 / 15)
                watcher.process(Frame(picture, time.monotonic()), live=True)
            shares[scene] = 100 * (time.process_time() - cpu) / (time.monotonic() - started)
    print_table(["% of a core", *shares], [["15 frames a second", *shares.values()]])
    targets.at_most("Still scene's CPU, × moving", shares["still"] / shares["moving"], 0.2)


def large_stores(frames, work, targets):
    with ExitStack() as stack:
        boxes = {n: stack.enter_context(teachbox.open(work / str(n))) for n in (100, 100_000)}
        for examples, box in boxes.items():
            fill(box, box.embed_many(frames, patches=True), examples, max(examples // 100, 10))
            box.refit()
        frame = cycle(frames)
        times = timing.race({n: lambda b=box: b.classify(next(frame)) for n, box in boxes.items()})
        print_table(["Examples", "Frame to label, ms"], [(f"{n:,}", t) for n, t in times.items()])
        targets.at_most("Frame on 100,000 examples, × 100", times[100_000] / times[100], 1.4)


def whole_process(frames, work, targets):
    def median_seconds(function):
        return statistics.median(timing.seconds(function) for _ in range(5))

    with closing(HttpCamera(frames)) as camera:

        def first_line():
            command = [*TEACHBOX, "run", "--json", "--source", camera.url]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([*command, "--store", work / "100000"], **pipes) as process:
                assert json.loads(process.stdout.readline())["best"]
                process.kill()

        first_label = median_seconds(first_line)
    targets.at_most("run's first label with 100,000 examples, s", first_label, 1.5)
    listing = [*TEACHBOX, "classes", "--store", work / "100000"]
    seconds = median_seconds(lambda: subprocess.check_output(listing))
    targets.at_most("classes with 100,000 examples, s", seconds, 0.3)


def advice(data, work, targets):
    paths = [paths[0] for name in PHOTO_SETS for paths in photo_set(data, name).values()]
    with teachbox.open(work / "advised") as box:
        fill(box, box.embed_many(paths, patches=True), 3000, 100)
        box.teach("class 0", paths[1:6])  # wrongly, as a real store has some
        started = time.process_time()
        evaluate(box, brief=True)
    targets.at_most("Advice on 100 classes of 30, s of CPU", time.process_time() - started, 5)


def add_arguments(parser):
    parser.add_argument("onnx_file", metavar="FLOAT_ONNX")


def run(arguments, targets):
    data, work = arguments.data, arguments.scratch
    os.environ.update(TEACHBOX_CONFIG=os.devnull, XDG_DATA_HOME=str(work))
    classes = {label: paths[:100] for label, paths in photo_set(data, "hand-signs").items()}
    frames = camera_frames(data)
    usual = UsualRecipe(arguments.onnx_file)
    usual.fit(classes.values())
    with teachbox.open(work / "store") as box:
        for label, paths in classes.items():
            box.teach(label, paths)
        box.refit()
        frame_to_label(box, usual, frames, targets)
        still_scene(box, frames, targets)
        large_photos(box, usual, data, work, targets)
    large_stores(frames, work, targets)
    whole_process(frames, work, targets)
    advice(data, work, targets)
