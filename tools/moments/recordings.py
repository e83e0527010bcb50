"""Real speech in some thirty languages, from Debian's packages. It needs no transcripts."""

import subprocess
from collections import defaultdict
from contextlib import suppress

import av
import numpy as np

from teachbox.core.arrays import SAMPLE_RATE
from tools.kit.simulated_sound import samples
from tools.moments.speech import trimmed

_ASTERISK = [f"asterisk-core-sounds-{language}-g722" for language in ("en", "es", "fr", "it", "ru")]
PACKAGES = (
    *_ASTERISK,
    "asterisk-prompt-it-menardi-wav",
    "festvox-ru",
    "fillets-ng-data-cs",
    "fillets-ng-data-nl",
    "klettres-data",
    "ktuberling-data",
    "tuxpaint-stamps-default",
)
# Files under usr/share; the minutes to take of each voice; what tells its voices apart.
_SOURCES = (
    ("asterisk/sounds/en_*/*.g722", 20, lambda path: None),
    ("asterisk/sounds/[!e]*/*", 4, lambda path: path.parent),
    ("asterisk/sounds/es_*/*", 4, lambda path: None),
    ("festival/voices/**/*.wav", 6, lambda path: None),
    ("games/fillets-ng/sound/*/cs/*.ogg", 22, lambda path: None),
    ("games/fillets-ng/sound/*/nl/*.ogg", 12, lambda path: None),
    ("klettres/*/*/*.ogg", 0.4, lambda path: path.parents[1]),
    ("ktuberling/sounds/*/*", 1, lambda path: path.parent),
    ("tuxpaint/stamps/**/*_desc*.ogg", 3, lambda path: path.stem.partition("_desc")[2]),
)
_SHORTEST, _LONGEST = samples(0.2), samples(8)


def recordings(folder):
    """Little of each voice, as many voices teach more than much of one."""
    if not (shared := folder / "usr/share").exists():
        folder.mkdir(exist_ok=True)
        subprocess.run(["apt-get", "download", *PACKAGES], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg", "--extract", package, folder], check=True)
    rng, sounds = np.random.default_rng(0), []
    for pattern, minutes, voice_of in _SOURCES:
        taken = defaultdict(int)
        for path in rng.permutation(sorted(filter(lambda p: p.is_file(), shared.glob(pattern)))):
            if taken[voice_of(path)] < samples(60 * minutes):
                sound = _read(path)[:_LONGEST]
                if len(sound) > _SHORTEST:
                    sounds.append(sound)
                    taken[voice_of(path)] += len(sound)
    return sounds


def _read(path):
    """Asterisk's files have no header, so only their names tell the format. A few are damaged."""
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    frames = []
    with suppress(av.FFmpegError), av.open(path) as file:
        frames = [each for frame in file.decode(audio=0) for each in resampler.resample(frame)]
    sound = np.concatenate([[], *(frame.to_ndarray()[0] for frame in frames)])
    return trimmed(sound) if sound.any() else sound[:0]
