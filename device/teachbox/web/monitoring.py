"""/health, and /metrics in Prometheus's text format."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from aiohttp import web

from teachbox.live import events
from teachbox.live.runner import Runner
from teachbox.web.api.context import WatcherContext
from teachbox.web.api.requests import reply

_HELP = {
    "frames_total": "Frames or blocks of sound that were processed.",
    "frame_rate": "Frames a second, lately.",
    "source_up": "Whether the source is giving frames.",
    "confidence": "In the current answer, from 0 to 1.",
    "class_examples": "Examples in a class.",
    "class_active": "Whether a class is the current answer.",
    "events_total": "Times that a class was recognised.",
    "verdicts_total": "Triggers that were answered.",
    "faults_total": "Failures that the watcher survived.",
    "viewers": "Open event streams.",
    "previews_total": "Preview pictures that were encoded.",
}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class Monitor:
    def __init__(self, runner: Runner, contexts: Sequence[WatcherContext]) -> None:
        self._runner = runner
        self._contexts = contexts
        self._counts: Counter[tuple[str, type, str | None]] = Counter()

    def on_event(self, name: str, event: events.Event) -> None:
        if isinstance(event, events.Changed) and not event.resumed:
            self._counts[name, events.Changed, event.label] += 1
        elif isinstance(event, events.Verdict | events.Fault):
            self._counts[name, type(event), None] += 1

    async def health(self, request: web.Request) -> web.Response:
        healthy = self._runner.healthy
        return reply({"healthy": healthy}, 200 if healthy else 503)

    async def metrics(self, request: web.Request) -> web.Response:
        samples = defaultdict(list)
        for context in self._contexts:
            for metric, label, value in self._measure(context):
                tags = f'watcher="{context.watcher.name}"'
                tags += f',label="{label.translate(_ESCAPES)}"' if label else ""
                samples[metric].append(f"teachbox_{metric}{{{tags}}} {float(value)}\n")
        text = "".join(
            f"# HELP teachbox_{metric} {_HELP[metric]}\n"
            f"# TYPE teachbox_{metric} {'counter' if metric.endswith('_total') else 'gauge'}\n"
            + "".join(lines)
            for metric, lines in samples.items()
        )
        return web.Response(text=text, content_type="text/plain; version=0.0.4")

    def _measure(self, context: WatcherContext) -> Iterator[tuple[str, str | None, float]]:
        watcher, reading = context.watcher, context.watcher.reading
        yield "frames_total", None, watcher.frame_count
        yield "frame_rate", None, round(watcher.frame_rate, 2)
        yield "source_up", None, watcher.source_up
        yield "confidence", None, round(reading.confidence, 4) if reading else 0
        yield "verdicts_total", None, self._counts[watcher.name, events.Verdict, None]
        yield "faults_total", None, self._counts[watcher.name, events.Fault, None]
        yield "viewers", None, context.viewers
        yield "previews_total", None, context.preview.encoded
        for label, examples in watcher.classes.items():
            yield "class_examples", label, examples
            yield "class_active", label, label == watcher.label
            yield "events_total", label, self._counts[watcher.name, events.Changed, label]
