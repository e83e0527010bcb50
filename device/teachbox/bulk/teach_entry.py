"""Teaching what history has kept."""

from teachbox.box import Box
from teachbox.core.labels import check_label
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.pipeline.teaching import BurstMaker, sample_from_media
from teachbox.store.history import erasing, reading
from teachbox.store.history.file import source_of


def teach_entry(box: Box, id: int, label: str, *, rotate: bool) -> None:
    """If it has been taught before, that example is moved, so a slip can be corrected."""
    store, label = box.store, check_label(label)
    if example := store.example_from(source_of(id)):
        store.move("take", example.take, label)
        return
    if (media := reading.media(store, id)) is None:
        raise InputError("That entry can't be taught, since no picture or clip of it is kept.")
    maker = BurstMaker(box.modality, store, label, rotate=rotate)
    if (sample := sample_from_media(box.modality, media.sample)) is None:
        raise InputError("Its crop or clip can't be used by this store's model.")
    burst = maker.make([sample], source=source_of(id))
    erasing.mark_taught(store.folder, id)
    box.add(label, [burst], Region.parse(media.region))
