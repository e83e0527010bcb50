"""The numbers of segments that an evaluation compares."""

from dataclasses import replace

from teachbox.index.building import IndexBuilder

_SEGMENTS = 1, 4, 16, 64, 256


def variants(builder: IndexBuilder) -> dict[int, IndexBuilder]:
    """A builder for each number, this one's own included."""
    params = builder.params
    counts = {params.segments, *(count for count in _SEGMENTS if count <= params.dimension)}
    return {
        count: replace(builder, params=replace(params, segments=count)) for count in sorted(counts)
    }
