"""A label that does not flicker."""

import math

_TIME_CONSTANT = 0.15  # seconds
_MAX_STEP = 0.6  # below _ENTER, so that one odd frame changes nothing at any frame rate
_ENTER = 0.7
_LEAVE = 0.25


class SteadyLabel:
    """Follows each label's share of the recent frames, with hysteresis. None is unknown."""

    def __init__(self) -> None:
        self._shares: dict[str | None, float] = {}
        self._label: str | None = None
        self._time = 0.0

    def update(self, seen: str | None, time: float) -> str | None:
        elapsed, self._time = max(time - self._time, 0.0), time
        step = min(1 - math.exp(-elapsed / _TIME_CONSTANT), _MAX_STEP) if self._shares else 1.0
        self._shares = {
            label: share * (1 - step) for label, share in self._shares.items() if share > 1e-3
        }
        self._shares[seen] = self._shares.get(seen, 0.0) + step
        if self._shares[seen] >= _ENTER:
            self._label = seen
        elif self._shares.get(self._label, 0.0) < _LEAVE:
            self._label = None
        return self._label
