"""Following classes through renames, for work that names a class long before it writes to it."""

from teachbox.core.labels import check_label
from teachbox.store.database import Database
from teachbox.store.slots import ADDED, NAMED, read_slots


class Renames:
    """Knows a class by its oldest example, or an empty one by its slot. It writes nothing."""

    def __init__(self, database: Database, only: str | None = None) -> None:
        """Follows the classes that there are now, or `only` one of them."""
        self._database = database
        self._examples: dict[str, tuple[int, str]] = {}  # number and first label
        with database.reading() as db:
            self._slots = {
                slot.label: name
                for name, slot in read_slots(db).items()
                if name.startswith((ADDED, NAMED))
            }
            if only is None:
                rows = db.execute(
                    "SELECT label, number, first_label FROM examples"
                    " WHERE number IN (SELECT min(number) FROM active GROUP BY label)"
                )
                self._examples = {label: (number, first) for label, number, first in rows}
        if only is not None:
            self.follow(only)

    def follow(self, name: str) -> None:
        """Take in a class that has been taught since."""
        label = self.current(name)
        with self._database.reading() as db:
            sql = "SELECT number, first_label FROM active WHERE label = ? ORDER BY number LIMIT 1"
            if row := db.execute(sql, [label]).fetchone():
                self._examples[self._spelling(name)] = row

    def current(self, name: str) -> str:
        """What the class that had this name is called now."""
        name = self._spelling(name)
        with self._database.reading() as db:
            # A move changes an example's first label, and is no rename of its class.
            sql = "SELECT label FROM active WHERE number = ? AND first_label = ?"
            row = db.execute(sql, self._examples.get(name, (None, None))).fetchone()
            sql = "SELECT label FROM bindings WHERE slot = ?"
            row = row or db.execute(sql, [self._slots.get(name)]).fetchone()
        return str(row[0]) if row else name

    def _spelling(self, name: str) -> str:
        check_label(name)
        return self._database.spelling(name)
