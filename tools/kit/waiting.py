"""Waiting for other threads and processes. Each wait raises if its time runs out."""

import time


def eventually(condition, seconds=30):
    """Wait until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def wait_for_frames(watcher, frames=4):
    goal = watcher.frame_count + frames
    eventually(lambda: watcher.frame_count >= goal)


def next_arrival(arrivals, kind, where=lambda arrival: True, seconds=60):
    """Read on from a source to the next Frame, or MissingFrame, that meets the condition."""
    deadline = time.monotonic() + seconds
    for arrival in arrivals:
        if isinstance(arrival, kind) and where(arrival):
            return arrival
        assert time.monotonic() < deadline, f"no such {kind.__name__} came, only {arrival}"
    raise AssertionError("the source ended")
