"""Every error that teachbox raises on purpose. Each message is one plain sentence for the user."""


class TeachboxError(Exception):
    """The root of all teachbox errors."""


class InputError(TeachboxError, ValueError):
    """A picture, sound, vector, label or argument that can't be used."""


class ConfigError(TeachboxError):
    """A config file that can't be used."""


class ModelError(TeachboxError):
    """A model that is missing, broken, or not the store's own."""


class SourceError(TeachboxError):
    """A camera, microphone or stream that can't be opened or has stopped."""


class StoreError(TeachboxError):
    """A store that can't be read or written."""


class EmptyStoreError(StoreError):
    """A question put to a store that has been taught nothing."""


class PurgedError(StoreError):
    """Examples that were erased while they were being read. Whoever read them starts again."""


class SyncError(TeachboxError):
    """A bundle or remote that can't be used."""
