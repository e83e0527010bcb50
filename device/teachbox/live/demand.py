"""What the watchers of one source need of it."""

import math
from collections.abc import Sequence
from typing import cast

from teachbox.extractors.picture import PictureExtractor
from teachbox.live.watcher import Watcher
from teachbox.sources.base import Demand


def demand_of(watchers: Sequence[Watcher]) -> Demand:
    """They all watch pictures."""
    regions = [watcher.region for watcher in watchers]
    sizes = [cast(PictureExtractor, watcher.box.extractor).size for watcher in watchers]
    needed = [(w / r.width, h / r.height) for (w, h), r in zip(sizes, regions, strict=True)]
    width, height = (math.ceil(max(sides)) for sides in zip(*needed, strict=True))
    return Demand(regions, (width, height), any(watcher.is_asked for watcher in watchers))
