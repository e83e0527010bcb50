"""From what a user calls a remote to the remote itself."""

from os.path import exists, expanduser
from pathlib import Path

from msgspec.structs import replace

from teachbox.errors import SyncError
from teachbox.store import Store
from teachbox.sync.peer.pairing import SCHEME, PairingLink, paired
from teachbox.sync.remote import Remote
from teachbox.sync.settings import SyncSettings


def open_remote(spec: str, settings: SyncSettings) -> Remote:
    """Touches neither disk nor network yet."""
    from teachbox.sync.storage.remote import StorageRemote

    if is_link(spec):
        from teachbox.sync.peer.client import Peer

        return Peer(PairingLink.parse(spec), settings)
    if spec.startswith("s3://"):
        from teachbox.sync.storage.s3 import Bucket

        return StorageRemote(Bucket(spec, settings.endpoint), settings)
    if not _is_folder(spec):  # not echoed: it may hold a password
        raise SyncError(f"A remote is a folder, s3://bucket/prefix or a {SCHEME} pairing link.")
    from teachbox.sync.storage.folder import Folder

    return StorageRemote(Folder(_path(spec)), settings)


def known_remotes(store: Store, settings: SyncSettings) -> set[tuple[str, SyncSettings]]:
    """The config's remotes and the store's paired devices, each with the settings for it."""
    return {(spec, settings) for spec in settings.remotes} | {
        (link, replace(settings, pull_only=settings.pull_only or pull_only))
        for link, pull_only in paired(store).items()
    }


def is_link(spec: str) -> bool:
    return spec.strip().startswith(SCHEME)


def is_missing_folder(spec: str) -> bool:
    return _is_folder(spec) and not exists(_path(spec))  # noqa: PTH110 (pathlib's can raise)


def _is_folder(spec: str) -> bool:
    return bool(spec.strip()) and not ("://" in spec or "\0" in spec or is_link(spec))


def _path(spec: str) -> Path:
    return Path(expanduser(spec))  # noqa: PTH111 (pathlib's can raise)
