"""Erasing entries for good: one, all, or those that a purge reaches."""

from pathlib import Path

from teachbox.store.bindings import Bindings
from teachbox.store.class_ids import class_labels
from teachbox.store.database import Database
from teachbox.store.history.file import NAME, DamagedHistoryError, connected, source_of


def erase(folder: Path, id: int) -> None:
    with connected(folder) as db:
        db.execute("DELETE FROM entries WHERE id = ?", [id])


def clear(folder: Path) -> None:
    for name in f"{NAME}-journal", NAME:
        (folder / name).unlink(missing_ok=True)


def mark_taught(folder: Path, id: int) -> None:
    """So that purging the example reaches this copy of it."""
    with connected(folder) as db:
        db.execute("UPDATE media SET taught = 1 WHERE id = ?", [id])


def purge(catalogue: Database) -> None:
    """Erase the entries of erased classes, and the pictures that erased examples were taught from.

    A damaged history goes whole, since there is no telling what it shows.
    """
    with catalogue.reading() as db:
        # Forgotten examples count, because an undo may bring them back.
        held = db.execute("SELECT DISTINCT label, source FROM examples WHERE take IS NOT NULL")
        rows = held.fetchall()
    labels, sources = {label for label, _ in rows}, {source for _, source in rows}
    kept = {"", *(id for id, label in class_labels(Bindings(catalogue)).items() if label in labels)}
    try:
        with connected(catalogue.folder) as db:
            for number, *classes in db.execute("SELECT series, label, best FROM series").fetchall():
                if not kept.issuperset(classes):
                    for table in "entries", "series":
                        db.execute(f"DELETE FROM {table} WHERE series = ?", [number])
            for (id,) in db.execute("SELECT id FROM media WHERE taught").fetchall():
                if source_of(id) not in sources:
                    db.execute("DELETE FROM media WHERE id = ?", [id])
            db.commit()
            db.execute("VACUUM")  # as for the catalogue
    except DamagedHistoryError:
        clear(catalogue.folder)
