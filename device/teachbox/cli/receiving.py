"""The store that an import or a sync fills."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from teachbox.cli.options import Options
from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import ModelError
from teachbox.store import Store
from teachbox.store.database import stored_model
from teachbox.sync.bundle import require_model


@contextmanager
def receiving_store(
    options: Options, their_model: Callable[[], ModelIdentity | None]
) -> Iterator[Store]:
    """Start the store if need be, and refit it afterwards so that its first answer is quick."""
    with _open(options, their_model) as store:
        before = store.latest_change()
        yield store
        changed, model = store.latest_change() != before, store.model
    if changed:
        _refit(options, options.watcher.model or model.name)


def _open(options: Options, their_model: Callable[[], ModelIdentity | None]) -> Store:
    """The user's choice is preferred, since a manifest's path differs from device to device."""
    stored = stored_model(options.store_folder)
    theirs = None if stored else their_model()
    if not options.watcher.model:
        return Store(options.store_folder, theirs)
    from teachbox import extractors

    chosen = extractors.load(options.watcher.model, stored=stored or theirs)
    if theirs:
        require_model("The sender", theirs, chosen.identity)
    return Store(options.store_folder, chosen.identity, chosen.without_patches)


def _refit(options: Options, model: str) -> None:
    from teachbox import extractors

    with suppress(ModelError):  # a store can hold and pass on what it has no model for
        extractors.load(model, download=False)
        with options.open_box() as box:
            box.index.refit_if_due()
