"""For arm.sh: `teach FOLDER` on one machine, then `compare FOLDER` on another."""

import hashlib
import json
import platform
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

import teachbox
from teachbox.core.region import WHOLE_FRAME
from teachbox.demo import scenes
from teachbox.media.images import crop_and_resize

MODELS = "mobilenet", "dinov2"
SETTINGS = {model: (model, "learned") for model in MODELS} | {"vote": ("mobilenet", "vote")}
TAUGHT, TESTED = 5, 5  # views of each class


def answers(folder):
    views = np.load(folder / "views.npy")
    crops = np.array([crop_and_resize(view, WHOLE_FRAME, (224, 224)) for view in views])
    found = {"machine": platform.machine(), "crops": hashlib.sha256(crops).hexdigest()}
    for name, (model, rule) in SETTINGS.items():
        with teachbox.open(folder / model, rule=rule) as box:
            found[name] = [(p.label, p.best, p.confidence) for p in box.classify_many(views)]
    return found


def teach(folder):
    rng = np.random.default_rng(0)
    for model in MODELS:
        with teachbox.open(folder / model, model) as box:
            for label in scenes.LABELS:
                box.teach(label, [scenes.example(label, rng) for _ in range(TAUGHT)])
    np.save(folder / "views.npy", [scenes.example(label, rng) for label in scenes.LABELS * TESTED])
    (folder / "answers.json").write_text(json.dumps(answers(folder)))


def compare(folder):
    there, here = json.loads((folder / "answers.json").read_text()), answers(folder)
    print(f"Taught on {there['machine']}, classified on {here['machine']}, numpy {np.__version__}")
    assert here["crops"] == there["crops"], "resizing gives other bytes here"
    for name in SETTINGS:
        pairs = list(zip(here[name], there[name], strict=True))
        same = sum(list(ours[:2]) == theirs[:2] for ours, theirs in pairs)
        drift = max(abs(ours[2] - theirs[2]) for ours, theirs in pairs)
        print(f"{name}: {same} of {len(pairs)} labels are the same; confidence within {drift:.3f}")
        assert same == len(pairs)
    show_neon()


def show_neon():
    """The kernels were compiled by this process, as numba shows no code that it found cached."""
    from llvmlite.binding import get_host_cpu_name

    from teachbox.media.resize import _resample
    from teachbox.scan.kernel import scan_tiles
    from teachbox.scan.patches import match_patches

    match_patches(np.ones((2, 4), np.int8), np.ones((1, 2, 4), np.int8))
    for kernel in scan_tiles, match_patches, _resample:
        code = "\n".join(kernel.inspect_asm().values())
        used = Counter(re.findall(r"^\s*(\w*(?:mla|mul)\w*)\s+v\d+\.(?:8h|4s)", code, re.MULTILINE))
        print(f"NEON multiplications in {kernel.__name__} for {get_host_cpu_name()}: {dict(used)}")
        assert used


if __name__ == "__main__":
    {"teach": teach, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
