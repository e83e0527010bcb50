"""Stores are taught some things of the scenes, and asked about plays. That gives the evidence."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from teachbox.core.region import WHOLE_FRAME
from teachbox.pipeline import modality_for
from teachbox.pipeline.sound.windows import Kind
from teachbox.pipeline.teaching import Recording
from teachbox.rules.learned.combiner import with_leads
from teachbox.rules.learned.sounds import FIELDS, Everyday
from teachbox.scan.layout import to_query
from teachbox.scan.scanning import scan
from teachbox.sources.sound import block_frames
from tools.combiner.evidence import classifier_for
from tools.moments.scenes import Scene

_KINDS = 48, 256  # of everyday windows, and moments
_CLASSES = 1, 1, 2, 2, 2, 3, 3, 4, 6, 10
_TAKES = 1, 2, 3, 5, 5, 5, 5
_NEAR, _FAR = 22, 12  # plays that a store is asked about: of its own scenes, and of any
_DUE, _OVER = 0.97, 2.5  # seconds after a sound's end: its event is late; it is forgotten


class Question(NamedTuple):
    inputs: np.ndarray  # [candidate, field and lead]
    right: np.ndarray  # [candidate]: it is called for
    allowed: np.ndarray  # [candidate]: it is no error
    case: str
    occasion: int  # one answer among the questions of an occasion is enough


def embedded(scene, model):
    """With vectors for sounds: a take's examples, and a play's times and queries."""
    modality = modality_for(model)

    def take(sound):
        recording = Recording(modality, WHOLE_FRAME, pressed=False)
        for frame in block_frames([sound]):
            recording.feed(frame)
        return np.array([sample.vector for sample in recording.finish()], np.float16)

    def queries(play):
        live = play.case != "real clip"
        sampler = modality.sampler(WHOLE_FRAME, live=live)
        samples = [each for frame in block_frames([play.sound]) for each in sampler.feed(frame)]
        asked = [each for each in [*samples, *([] if live else sampler.flush())] if each.window]
        if live or any(each.window.stands_out for each in asked):  # only these would count
            kinds = Kind.WHOLE, Kind.PART, *[Kind.STEADY] * live
            asked = [each for each in asked if each.window.kind in kinds]
        return [(s.time, s.tick.window is None, s.vector.astype(np.float16)) for s in asked]

    things = [t._replace(takes=[v for v in map(take, t.takes) if len(v)]) for t in scene.things]
    plays = [play._replace(sound=queries(play)) for play in scene.plays]
    return Scene([thing for thing in things if thing.takes], plays)


def everyday(scenes, model):
    """The centres of k-means, on the noise and the talk of the scenes."""
    from sklearn.cluster import KMeans

    def centres(vectors, count):
        vectors = np.array(vectors, np.float32)
        found = KMeans(count, n_init=1, random_state=0).fit(vectors).cluster_centers_
        return found / np.linalg.norm(found, axis=1, keepdims=True)

    def vectors(*cases):
        plays = (play for scene in scenes for play in scene.plays if play.case in cases)
        return [vector for play in plays for _, again, vector in play.sound if not again]

    grid, pooled = model.patch_grids[0], model.without_patches.dimension
    noise, talk = vectors("noise"), vectors("talk", "word")
    rule = classifier_for(model, [("", talk[:2])]).rule
    windows = [rule.encode_query(np.float32(each)).aux_codes for each in (noise, talk)]
    moments = np.hstack([each[pooled:][: grid.size].reshape(grid.depth, -1) for each in talk[::3]])
    moments = moments[:-1, moments[-1] > 0.3].T[:20_000]
    return Everyday(
        np.array([centres(each, _KINDS[0]) for each in windows], np.float16).astype(np.float32),
        centres(moments, _KINDS[1]).astype(np.float16).astype(np.float32),
    )


def questions(groups, model, common, rng):
    """`groups` are lists of scenes of one sort, each with its number of stores."""
    scenes = [scene for group, _ in groups for scene in group]
    plays_of, occasion = defaultdict(list), 0
    for number, scene in enumerate(scenes):
        for play in scene.plays:
            plays_of[play.label].append((number, play))
    for group, stores in groups:
        for _ in range(stores):
            own, things = _store(group, scenes, rng)
            takes = rng.choice(_TAKES)
            taught = [
                (thing.label, thing.takes[number])
                for thing in things
                for number in rng.permutation(len(thing.takes))[: max(takes, thing.fewest)]
            ]
            classifier = classifier_for(model, taught)
            for case, play in _asked(own, things, scenes, plays_of, rng):
                occasion += 1
                yield from _ask(classifier, common, case, play, occasion)


def _store(group, scenes, rng):
    """Mostly things of one scene, then of its sort, and now and then of any."""
    own, things, count = [], {}, rng.choice(_CLASSES)
    for turn in range(3 * count):
        pool = scenes if turn and rng.random() < 0.15 else group
        scene = pool[rng.integers(len(pool))]
        for number in rng.permutation(len(scene.things))[: count - len(things)]:
            if scene.things[number].label not in things:
                things[scene.things[number].label] = scene.things[number]
                own.append(scene)
    return own, list(things.values())


def _asked(own, things, scenes, plays_of, rng):
    def some(plays, count):
        return [plays[number] for number in rng.permutation(len(plays))[:count]]

    labels = {thing.label for thing in things}
    near = [play for scene in {id(s): s for s in own}.values() for play in scene.plays]
    mine = [play for play in near if play.label in labels]
    yield from ((play.case, play) for play in some(mine, _NEAR // 2))
    others = some([play for play in near if play.label not in labels], _NEAR // 2)
    voices = [
        p
        for label in labels
        for n, p in plays_of[label]
        if p.case.endswith("word") and all(scenes[n] is not s for s in own)
    ]
    yield from ((f"{play.case} in a new voice", play) for play in some(voices, 8))
    others += [
        some(scenes[number].plays, 1)[0] for number in rng.integers(len(scenes), size=_FAR // 2)
    ]
    sort = [s for s in scenes if s.plays[0].case == own[0].plays[0].case]
    others += [some(sort[number].plays, 1)[0] for number in rng.integers(len(sort), size=_FAR // 2)]
    others += [play for _, play in some(plays_of[None], _FAR // 2)]
    yield from ((play.case, play) for play in others if play.label not in labels)


def _all_but_alike(values):
    """Patterns that differ by no more than an echo or a step of time makes them. Either will do."""
    most = {"missing": 0.3, "extra": 0.3, "drift": 0.9, "tempo": 0.1, "before": 0.3, "after": 0.3}
    near = [values[:, FIELDS.index(field)] < limit for field, limit in {**most, "early": 1}.items()]
    like = [values[:, FIELDS.index(field)] > 0.95 for field in ("timbre", "purity")]
    like.append(values[:, FIELDS.index("sounds")] > 0)
    return np.all(near + like, axis=0)


def _ask(classifier, common, case, play, occasion):
    rule, labels = classifier.rule, np.array(classifier.labels)
    taught = play.label in classifier.labels
    stride = 1 + (not taught) + 2 * (not play.whole)
    for number, (time, again, vector) in enumerate(play.sound):
        if again and (number + occasion) % stride:
            continue  # so like its neighbours that it is not worth the time
        query = rule.encode_query(vector.astype(np.float32))
        found = scan(classifier.blocks, to_query(query.codes), classifier.bounds, len(labels))
        _, candidates, values = rule.evidence(query, found, classifier.terms, common)
        own = labels[candidates] == play.label
        since = time - play.end
        begun = since > 0 if play.whole else time > play.start
        like = np.isin(labels[candidates], list(play.like))
        allowed = (own & begun & (since < _OVER)) | (like & (begun or not play.whole))
        if play.case in ("noise", "machine"):
            allowed |= np.char.startswith(labels[candidates], "plain noise")
        if play.whole:
            allowed = (allowed & (values[:, FIELDS.index("early")] == 0)) | _all_but_alike(values)
        right = own & allowed & (since < _DUE)
        # An alarm that goes on must be heard then, and not only once it has stopped.
        due_now = int(case == "alarm" and values[right, FIELDS.index("endless")].any())
        inputs = with_leads(values).astype(np.float16)
        yield Question(
            inputs, right, allowed, case if taught else f"untaught {case}", 2 * occasion + due_now
        )
