"""Printing a benchmark's figures, and holding them to their targets."""


def print_table(header, rows):
    """As Markdown. Floats get three significant digits."""
    print()
    for cells in header, ["---"] * len(header), *rows:
        print("|", " | ".join(map(_text, cells)), "|", flush=True)


def _text(cell):
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:#.3g}"


class Targets:
    """Collects figures beside their aims."""

    def __init__(self):
        self._rows = []

    def at_least(self, what, figure, aim):
        self._rows.append((what, float(figure), f"at least {aim}", figure >= aim))

    def at_most(self, what, figure, aim):
        self._rows.append((what, float(figure), f"at most {aim}", figure <= aim))

    def report(self):
        """Print them, and return an exit status: 1 if any is missed."""
        rows = [(*row, "met" if met else "MISSED") for *row, met in self._rows]
        if rows:
            print_table(["Target", "Figure", "Aim", ""], rows)
        return int(not all(met for *_, met in self._rows))
