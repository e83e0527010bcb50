"""From examples to a segment file, and from a segment file to a classifier."""

import hashlib
import io
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vectors
from teachbox.core.grid import Grid
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.tuning import DEFAULT_K, DEFAULT_RULE, DEFAULT_SENSITIVITY, RULES, Tuning
from teachbox.errors import InputError, PurgedError
from teachbox.index import segment_file
from teachbox.index.classifier import Classifier, band_for
from teachbox.index.encoding import class_terms, describe_rows, encode_tiles
from teachbox.index.segment_file import DamagedError, Header, Writer
from teachbox.rules.base import Arrays, Rule, RuleParams
from teachbox.rules.learned.pictures import Pictures
from teachbox.rules.learned.sounds import Sounds
from teachbox.rules.learned.threshold import Threshold
from teachbox.rules.tabular import Tabular, are_measurements
from teachbox.rules.training_set import Reader, TrainingSet
from teachbox.rules.vote import Vote
from teachbox.scan.centroids import Centroids, cluster
from teachbox.scan.layout import BAND, LANES, Block, levels, segment_bounds, tiles_shape
from teachbox.store.clock import Change
from teachbox.util.blas import one_blas_thread
from teachbox.util.jit import unmap_compiler

_METHODS: dict[str, type[Rule]] = {
    "pictures": Pictures,
    "sounds": Sounds,
    "threshold": Threshold,
    "measured": Tabular,
    "vote": Vote,
}
_SEGMENTS = 16
_SHORTEST_SEGMENT = 32  # by default
_CALIBRATION_QUERIES = 128
_RULE_PREFIX = "rule."
# Keys in a segment file. "probes" holds the calibration queries.
_AUX_CODES, _CLASS_IDS, _CLASS_STATS = "sketches", "owners", "profiles"
_ROW_KEYS = _CLASS_IDS, "numbers", "names", "views"
_CENTROIDS = "centroids", "centroid_biases", "centroid_owners"
_NO_CHANGE = Change(0, "", 0)


@dataclass(frozen=True, slots=True)
class IndexBuilder:
    """A rule with all its settings."""

    rule: str
    params: RuleParams

    @classmethod
    def checked(
        cls,
        model: ModelIdentity,
        tuning: Tuning,
        rule: str = DEFAULT_RULE,
        segments: int | None = None,
        k: int = DEFAULT_K,
        sensitivity: float = DEFAULT_SENSITIVITY,
        patch_grids: tuple[Grid, ...] = (),
    ) -> "IndexBuilder":
        params = RuleParams(model, tuning, 1, DEFAULT_K, DEFAULT_SENSITIVITY, patch_grids)
        if rule not in RULES:
            raise InputError(f"The rule is {' or '.join(RULES)}, not {rule!r}.")
        if segments is None:
            segments = min(_SEGMENTS, max(1, params.dimension // _SHORTEST_SEGMENT))
        if not isinstance(segments, int | np.integer) or not 1 <= segments <= params.dimension:
            raise InputError(
                f"The number of segments is a whole number from 1 to {params.dimension}, the "
                f"length of this model's vectors, not {segments!r}."
            )
        if not isinstance(k, int | np.integer) or k < 1:
            raise InputError(f"k is a whole number from 1 up, not {k!r}.")
        if k > 1 and rule != "vote":
            raise InputError(f"Only the rule vote takes a k; {rule} has none.")
        if not isinstance(sensitivity, int | float | np.number) or not 0 <= sensitivity <= 1:
            raise InputError(f"The sensitivity is a number from 0 to 1, not {sensitivity!r}.")
        params = replace(params, segments=int(segments), k=int(k), sensitivity=float(sensitivity))
        return cls(rule, params)

    @property
    def fingerprint(self) -> str:
        """Of all that a segment file depends on, apart from the examples."""
        versions = [method.version for method in _METHODS.values()]
        tuning = msgspec.structs.replace(self.params.tuning, combiner=None)
        parts = self.rule, versions, self.params.model.fingerprint, tuning
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()

    def fit(self, training_set: TrainingSet) -> Classifier:
        """Fit in memory."""
        return self._classifier(*self.fit_arrays(training_set), training_set.reader)

    def fit_arrays(
        self, training_set: TrainingSet, change: Change = _NO_CHANGE
    ) -> tuple[Header, Arrays]:
        """What a segment file would hold, for `load` with any number of segments."""
        file = io.BytesIO()
        self.write(training_set, change, file)
        return segment_file.read(file)

    @one_blas_thread
    def write(self, training_set: TrainingSet, change: Change, file: BinaryIO) -> None:
        unmap_compiler()  # a process may fit before it has answered
        dimension, method = self.params.dimension, self._method(training_set)
        fitted = _METHODS[method].fit(self.params, training_set)
        rule = _METHODS[method](self.params, fitted)
        class_stats = rule.class_stats(training_set)
        chosen = training_set.spread_out(_CALIBRATION_QUERIES)
        batch = training_set.read(chosen)
        queries = rule.encode_query(batch.vectors[batch.views == 0])
        limit = 2 * levels(dimension)
        arrays: dict[str, NDArray[Any]] = {
            **{_RULE_PREFIX + name: np.asarray(array) for name, array in fitted.items()},
            **dict(zip(_ROW_KEYS, describe_rows(training_set), strict=True)),
            _CLASS_STATS: class_stats,
            "probes": np.rint(queries.codes.clip(-limit, limit)).astype(np.float32),
            "probe_numbers": training_set.entries["number"][chosen],
        }
        band = band_for(len(training_set), len(class_stats))
        means = rule.class_means(class_stats) if band < BAND else None
        band = band if means else BAND

        writer = Writer(file)
        writer.reserve("tiles", np.int8, tiles_shape(len(training_set), dimension))
        writer.reserve(_AUX_CODES, np.int8, (len(training_set), queries.aux_codes.shape[1]))
        for name in arrays:
            writer.add(name, arrays[name])
        del arrays["names"], arrays["views"]  # large, and not needed again

        save_aux_codes = partial(writer.append, _AUX_CODES)
        tiles = encode_tiles(rule, training_set, class_stats, dimension, save_aux_codes, band=band)
        for tile in tiles:
            writer.append("tiles", tile)
        whole = arrays | {name: writer.written(name) for name in ("tiles", _AUX_CODES, *_ROW_KEYS)}
        calibrated: dict[str, NDArray[Any]] = {"terms": self._terms(rule, whole, band)}
        if means:
            centroids = cluster(_block(whole, band), *means, arrays["probes"])
            calibrated.update(zip(_CENTROIDS, centroids, strict=True))
        del whole
        for name, array in calibrated.items():
            writer.add(name, array)
        labels, segments = training_set.labels, self.params.segments
        writer.finish(Header(self.fingerprint, method, change, labels, segments, band))

    def load(self, header: Header, arrays: Arrays, read: Reader) -> Classifier:
        """`read` gives the vectors of its examples, and of those that will be added."""
        if header.fingerprint != self.fingerprint:
            raise DamagedError("it was made for another model or version of the rule")
        try:
            self._check(header, arrays)
            classifier = self._classifier(header, arrays, read)
            classifier.classify(np.ones(self.params.model.dimension, np.float32))
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise DamagedError("its parts don't fit together") from error
        except PurgedError as error:
            raise DamagedError("it holds examples that have been purged") from error
        unmap_compiler()  # that answer has loaded every kernel
        return classifier

    def _method(self, training_set: TrainingSet) -> str:
        if self.rule != "learned":
            return self.rule
        if self.params.model.medium == "picture":
            return "pictures"
        if self.params.patch_grids:
            return "sounds"
        return "measured" if are_measurements(self.params.model, training_set) else "threshold"

    def _check(self, header: Header, arrays: Arrays) -> None:
        """The kernel checks no index."""
        block, dimension = _block(arrays, header.band), self.params.dimension
        rows, classes = len(block.class_ids), len(header.labels)
        if not (
            block.tiles.shape == tiles_shape(rows, dimension)
            and arrays["probes"].shape == (len(arrays["probe_numbers"]), dimension)
            and _spans(block.class_ids, classes)
            and len(block.numbers) == len(block.names) == len(block.aux_codes) == rows
            and block.names.dtype.kind == "S"
            and block.views.shape == (rows, 2)
            and block.band in (LANES << shift for shift in range((BAND // LANES).bit_length()))
        ):
            raise ValueError
        if (centroids := _centroids(arrays)) and not (
            centroids.codes.shape == (*centroids.biases.shape, dimension)
            and centroids.class_ids.shape == centroids.biases.shape
            and _spans(centroids.class_ids, classes)
        ):
            raise ValueError

    def _classifier(self, header: Header, arrays: Arrays, read: Reader) -> Classifier:
        fitted = {
            name.removeprefix(_RULE_PREFIX): array
            for name, array in arrays.items()
            if name.startswith(_RULE_PREFIX)
        }
        rule = _METHODS[header.method](replace(self.params, read=read), fitted)
        calibrated = header.segments == self.params.segments
        return Classifier(
            change=header.change,
            rule=rule,
            bounds=self._bounds,
            k=self.params.k,
            blocks=[_block(arrays, header.band)],
            calibration_queries=arrays["probes"],
            calibration_numbers=arrays["probe_numbers"],
            labels=header.labels,
            class_stats=list(arrays[_CLASS_STATS]),
            terms=arrays["terms"] if calibrated else self._terms(rule, arrays, header.band),
            centroids=_centroids(arrays),
            sizes=np.bincount(arrays[_CLASS_IDS]),
        )

    @property
    def _bounds(self) -> NDArray[np.int64]:
        return segment_bounds(self.params.dimension, self.params.segments)

    def _terms(self, rule: Rule, arrays: Arrays, band: int) -> Vectors:
        queries = arrays["probes"], arrays["probe_numbers"]
        return class_terms(rule, _block(arrays, band), arrays[_CLASS_STATS], *queries, self._bounds)


def _block(arrays: Arrays, band: int) -> Block:
    tiles, aux_codes, class_ids, numbers, names, views = (
        arrays[name] for name in ("tiles", _AUX_CODES, *_ROW_KEYS)
    )
    return Block(tiles, aux_codes, class_ids, numbers, names, views, band)


def _centroids(arrays: Arrays) -> Centroids | None:
    """Copies, since a kernel would be compiled once more for a mapped file's arrays."""
    if _CENTROIDS[0] not in arrays:
        return None
    codes, biases, class_ids = (arrays[name] for name in _CENTROIDS)
    return Centroids(codes.astype(np.int8), biases.astype(np.float32), class_ids.astype(np.int32))


def _spans(class_ids: np.ndarray, classes: int) -> bool:
    return (int(class_ids.min()), int(class_ids.max())) == (0, classes - 1)
