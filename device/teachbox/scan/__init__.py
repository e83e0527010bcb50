"""The nearest-neighbour search over stored bytes. It knows nothing of stores or rules."""
