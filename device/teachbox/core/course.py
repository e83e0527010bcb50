"""A sound's course in time, as the last two taps of its vector hold it.

Both are grids of one row, with a column for each step of time. A query's last column is the
present. An example has only what was taught, laid out as if that had ended `SETTLED_STEPS` ago.

moments   what the network makes of each few milliseconds, as a unit vector; then the loudness
spectra   what stands out from the background, in each band; then 1 where the room was heard

Loudness and spectra are the fourth root of a power, so that bytes hold 80 dB, and peak at 1.
Stores are tied to these numbers.
"""

from teachbox.core.arrays import SAMPLE_RATE
from teachbox.core.grid import Grid

MOMENTS_SECONDS = 3.2
SPECTRUM_STEP = 512  # samples: 32 ms
SPECTRA_A_SECOND = SAMPLE_RATE / SPECTRUM_STEP
SETTLED_STEPS = 25  # 0.8 s
SPECTRUM_BANDS = 32
SPECTRA = Grid(SPECTRUM_BANDS + 1, 1, 224)
