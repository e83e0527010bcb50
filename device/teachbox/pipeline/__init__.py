"""From frames to samples, and from those to a steady label or to examples."""

from importlib import import_module

from teachbox.extractors import Extractor
from teachbox.pipeline.base import Modality

_MODULES = {"picture": "picture", "sound": "sound.modality", "vector": "vector"}


def modality_for(extractor: Extractor) -> Modality:
    """Only the medium in use is imported, with its decoders."""
    medium = extractor.identity.medium
    module = import_module(f"teachbox.pipeline.{_MODULES[medium]}")
    modality: Modality = getattr(module, f"{medium.title()}Modality")(extractor)
    return modality
