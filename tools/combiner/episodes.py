"""Episodes: something is taught, and then pictures are shown whose right answers are known.

Each kind of episode is a function of the material, a random generator and `see`, which embeds a
picture. It yields several episodes that share their pictures, since those take the time.
"""

from itertools import chain, combinations
from typing import Any, NamedTuple

import av
import numpy as np
from PIL import Image

from teachbox.pipeline.augmentation import rotated
from tools.combiner import staging
from tools.combiner.material import crop, open_picture, pick
from tools.kit import simulated_camera as camera
from tools.kit.simulated_camera import daylight, film

UNKNOWN = None
EMPTY = "empty"


class Query(NamedTuple):
    case: str
    vector: Any
    answers: tuple[str | None, ...]  # any of these will do


class Episode(NamedTuple):
    taught: list[tuple[str, list[Any]]]  # a label with the vectors of one press or photo
    queries: list[Query]


def things(material, random, see):
    """Things are shown in one place, one press each; then moved, further off, and elsewhere."""
    place = staging.place(material, random)
    real = random.permutation(len(material.objects))[: random.choice([0, 4, 7])]
    cast = [material.objects[n] for n in real] + [
        material.thing(random) for _ in range(7 - len(real))
    ]
    size, scatter = random.uniform(0.35, 0.7), random.choice([0, 0.03, 0.15])
    sway = random.choice([0.005, 0.005, 0.03, 0.1])  # a thing that is held moves during its press
    shake, relit = random.choice([0, 0, 0, 0.04]), random.random() < 0.4

    def shot(where, thing=None, *, later=True, **pose):
        frame = staging.show(where, thing, random, later=later, **pose)
        light = daylight(random, shadow=False) if relit and later else staging.steady_light(random)
        return see(film(frame, light, random, shake))

    def elsewhere():
        return staging.place(material, random)

    presses, views = {EMPTY: [shot(place, later=False) for _ in range(2)]}, {}
    for label, thing in zip("abcdefg", cast, strict=True):
        own, spot = (
            size * random.uniform(0.85, 1.15),
            random.normal(0.5, scatter, 2).clip(0.25, 0.75),
        )
        presses[label] = [
            shot(place, thing, later=False, size=own, at=random.normal(spot, sway))
            for _ in range(2 if sway < 0.01 else 5)
        ]
        poses = [
            ("turned", place, own, random.normal(spot, 0.02)),
            ("turned", place, own, random.normal(spot, 0.02)),
            ("moved", place, own, random.uniform(0.2, 0.8, 2)),
            ("moved", place, own * random.uniform(0.7, 1.6), random.uniform(0.2, 0.8, 2)),
            ("half size", place, own * random.uniform(0.45, 0.6), random.uniform(0.2, 0.8, 2)),
            ("half size", place, own * random.uniform(0.45, 0.6), random.uniform(0.2, 0.8, 2)),
            ("other place", elsewhere(), own, random.uniform(0.35, 0.65, 2)),
            (
                "other place",
                elsewhere(),
                own * random.uniform(0.7, 1.3),
                random.uniform(0.3, 0.7, 2),
            ),
        ]
        views[label] = [(case, shot(where, thing, size=s, at=at)) for case, where, s, at in poses]
    bare, bare_elsewhere = [shot(place) for _ in range(3)], [shot(elsewhere()) for _ in range(2)]

    for count in 1, 2, 3, 4, 4, 6:
        known = random.permutation(list(views))[:count].tolist()
        empty = (EMPTY,) if random.random() < 0.7 else ()
        queries = [Query("bare place", v, empty or (UNKNOWN,)) for v in bare]
        queries += [Query("other bare place", v, (UNKNOWN, *empty)) for v in bare_elsewhere]
        for label, seen in views.items():
            for case, vector in seen:
                if label in known:
                    queries.append(Query(case, vector, (label,)))
                elif case == "turned":
                    queries.append(Query("untaught thing", vector, (UNKNOWN,)))
                elif random.random() < 0.5:
                    # Away from where things were taught, it is like a passer-by beside a door.
                    aside = empty if case == "half size" else ()
                    queries.append(Query("untaught thing, anywhere", vector, (UNKNOWN, *aside)))
        yield Episode([(label, presses[label]) for label in (*known, *empty)], queries)

    # The same things, taught from a few photos each, in any place.
    known, queries = list(views)[: random.integers(2, 6)], []
    taught = [(EMPTY, presses[EMPTY])] * random.integers(2)
    for label, seen in views.items():
        vectors = [vector for _, vector in _some(seen, random, len(seen))]
        if label in known:
            taught += [(label, [vector]) for vector in vectors[: random.integers(2, 6)]]
            queries += [Query("things in photos", vector, (label,)) for vector in vectors[5:]]
        else:
            queries += [Query("untaught thing, anywhere", v, (UNKNOWN,)) for v in vectors[:2]]
    yield Episode(taught, queries)


def fixed_camera(material, random, see):
    """States of one scene, which differ in one part: in new light, at night, and blocked."""
    states, part, view = staging.states(material, random)
    labels = list("abcd"[: len(states)])
    steady = random.random() < 0.25  # indoors, the light may never change
    usual = daylight(random)

    def day(random):
        return usual if steady else daylight(random)

    def shot(frame, light):
        return see(view(film(frame, light, random)))

    def takes(make_light):
        lights = [make_light(random) for _ in states]
        frames = random.integers(1, 4)
        return [
            (label, [shot(state, light) for _ in range(frames)])
            for label, state, light in zip(labels, states, lights, strict=True)
        ]

    by_day, by_night = takes(day), takes(camera.night)
    days, nights, hard = [], [], []
    for label, state in zip(labels, states, strict=True):
        days += [Query("new light", shot(state, day(random)), (label,)) for _ in range(3)]
        nights += [(label, shot(state, camera.night(random))) for _ in range(2)]
        strange = pick(list(camera.STRANGE_LIGHTS.values()), random)
        hard.append(Query("strange light", shot(state, strange), (label, UNKNOWN)))
        for _ in range(4):
            frame, hidden = staging.block(state, part, material, random)
            case, answers = ("blocked", (label, UNKNOWN)) if hidden else ("passer-by", (label,))
            hard.append(Query(case, shot(frame, day(random)), answers))
    other = camera.resized(np.asarray(material.photo(random)))
    if random.random() < 0.2:  # the store holds more than this scene
        by_day.append(("other", [shot(other, day(random))]))
        days.append(Query("new light", shot(other, day(random)), ("other",)))
    else:
        hard.append(Query("other scene", shot(other, day(random)), (UNKNOWN,)))

    untaught_night = [Query("untaught night", v, (label, UNKNOWN)) for label, v in nights]
    yield Episode(by_day, days + hard + untaught_night)
    visible = all(map(camera.differ_at_night, combinations(states, 2)))
    case, also = ("taught night", ()) if visible else ("faint at night", (UNKNOWN,))
    taught_night = [Query(case, vector, (label, *also)) for label, vector in nights]
    yield Episode(by_day + by_night, days + hard[::2] + taught_night)


def lamp(material, random, see):
    """The light itself is what differs."""
    scene = camera.resized(np.asarray(material.photo(random)))
    levels = {"on": random.uniform(0.9, 1.2), "off": random.uniform(0.15, 0.5)}

    def shots(level):
        return [see(film(scene, staging.steady_light(random, level), random)) for _ in range(2)]

    queries = [Query("lamp", v, (label,)) for label, at in levels.items() for v in shots(at)]
    yield Episode([(label, shots(level)) for label, level in levels.items()], queries)


def gestures(material, random, see):
    """Real presses, tested in the same sitting and on other people in other rooms."""
    rooms, strangers = [], _unrelated(random, see, [material.small_photos], 20)
    for room in _some(material.rooms, random, 5):
        change = staging.other_camera(random)
        rooms.append(
            {
                gesture: (
                    [see(change(frame)) for frame in _frames(video)],
                    [see(change(open_picture(path))) for path in later],
                )
                for gesture, (video, later) in room.items()
            }
        )
    for count in (1, 1, 1, 1, 2, 3) * 5:
        order = random.permutation(len(rooms))
        known = random.permutation(list(rooms[0]))[: random.choice([2, 3])].tolist()
        queries = []
        for rank, number in enumerate(order):
            there = rank < count
            for gesture, (_, later) in rooms[number].items():
                if gesture in known:
                    case = "same room" if there else "other room" if count == 1 else "several rooms"
                    some = later[random.integers(2) :: 2 if there else 4]
                    queries += [Query(case, vector, (gesture,)) for vector in some]
                elif there:
                    queries += [Query("untaught gesture", v, (UNKNOWN,)) for v in later]
                else:
                    queries += [
                        Query("untaught gesture elsewhere", v, (UNKNOWN,)) for v in later[::6]
                    ]
        queries += _some(strangers, random, 2)
        yield Episode([(g, rooms[n][g][0]) for n in order[:count] for g in known], queries)


def car_park(material, random, see):
    """A real fixed camera, over weeks, on one space that is free or taken."""
    (left, top, width, height), frames = pick(material.parking_spaces, random)
    margin, change = random.choice([0, 0.1, 0.3]), staging.other_camera(random, zoom=False)
    box = np.array([left, top, left + width, top + height])
    box = (box + margin * np.array([-width, -height, width, height])).clip(0, 1)

    def space(frame):
        return see(change(frame.crop(np.round(box * (frame.size * 2)).tolist())))

    seen = {state: [space(open_picture(path)) for path in paths] for state, paths in frames.items()}
    for count in 1, 1, 1, 2, 3:
        taught, queries = [], []
        for state, vectors in seen.items():
            order = random.permutation(len(vectors))
            taught += [(state, [vectors[n]]) for n in order[:count]]
            queries += [Query("car park", vectors[n], (state,)) for n in order[count : count + 6]]
        yield Episode(taught, queries)


def photos(material, random, see):
    """Varied photos: few or many, in even, uneven and mixed classes."""
    sets = [*material.photo_sets.values(), material.small_photos]
    own, style = pick(sets, random), staging.other_style(material, random)
    classes = {
        name: [see(style(open_picture(files[n]))) for n in random.permutation(len(files))[:60]]
        for name, files in own.items()
    }
    shop = {name: test for name, (_, test) in material.groceries.items()}
    strangers = _unrelated(random, see, [each for each in (*sets, shop) if each is not own], 100)
    for _ in range(20):
        names = random.permutation(list(classes)).tolist()
        known = names[: random.choice([1, 2, len(names) - 1, len(names) - 1, len(names)])]
        count = random.choice([1, 1, 2, 2, 3, 5, 5, 5, 10, 20, 50])
        uneven, mixed = random.random() < 0.2, random.random() < 0.1 and len(known) > 2
        taught, queries = [], []
        for position, name in enumerate(known):
            label = str(position % 2) if mixed else name
            vectors = _some(classes[name], random, 60)
            size = min(count * (10 if uneven and position % 3 == 0 else 1), 50)
            taught += [(label, [vector]) for vector in vectors[:size]]
            case, tested = "few photos" if count < 5 else "photos", min(8, 30 // len(known))
            queries += [Query(case, vector, (label,)) for vector in vectors[-tested:]]
        label, [vector] = pick(taught, random)
        queries.append(Query("taught picture", vector, (label,)))
        for name in (names[len(known) :] * 6)[:6]:
            queries.append(Query("untaught class", pick(classes[name], random), (UNKNOWN,)))
        yield Episode(taught, queries + _some(strangers, random, 12))


def groceries(material, random, see):
    """Many products, some of them look-alikes, photographed on other visits to the shop."""
    change = staging.other_camera(random, zoom=False)
    products = {
        name: [[see(change(open_picture(path))) for path in part] for part in parts]
        for name, parts in material.groceries.items()
    }
    strangers = _unrelated(random, see, [material.small_photos], 30)
    for _ in range(40):
        names = random.permutation(list(products)).tolist()
        known = names[: round(len(names) * random.uniform(0.3, 0.95))]
        count = random.choice([2, 3, 5, 5, 5, 10])
        taught = [(n, [vector]) for n in known for vector in _some(products[n][0], random, count)]
        queries = [Query("groceries", pick(products[n][1], random), (n,)) for n in known]
        for name in (names[len(known) :] * 8)[:8]:
            queries.append(Query("untaught grocery", pick(products[name][1], random), (UNKNOWN,)))
        yield Episode(taught, queries + _some(strangers, random, 2))


def many_classes(material, random, see):
    """Up to 100 classes, each one press of a photo by a shaky hand, seen again in other light."""
    presses, later = [], []
    distinct = {id(photo): photo for photo in (material.photo(random) for _ in range(130))}
    for photo in distinct.values():
        frame, light = camera.resized(np.asarray(crop(photo, random, 0.7))), daylight(random, False)
        presses.append([see(film(frame, light, random, 0.03)) for _ in range(2)])
        later.append(see(film(frame, daylight(random), random, random.uniform(0.02, 0.15))))
    for count in 1, 1, 2, 3, 5, 10, 30, 100:
        order = random.permutation(len(presses))
        queries = [Query("one of many", later[n], (str(n),)) for n in order[:count][:30]]
        queries += [Query("none of many", later[n], (UNKNOWN,)) for n in order[count:][:10]]
        yield Episode([(str(n), presses[n]) for n in order[:count]], queries)


def any_angle(material, random, see):
    """Taught with `rotate`, and tested at any angle."""
    table = staging.place(material, random)
    taught, later = [], []
    for label in "abcde":
        thing, size = material.thing(random), random.uniform(0.4, 0.7)
        frame = staging.show(table, thing, random, later=False, size=size, at=(0.5, 0.5))
        square = np.asarray(Image.fromarray(frame).resize((224, 224)))
        taught.append((label, [see(rotated(square, degrees)) for degrees in range(0, 360, 30)]))
        for _ in range(3):
            turned = [thing[0].rotate(random.uniform(0, 360), Image.BILINEAR, expand=True)]
            grown = size * max(turned[0].size) / max(thing[0].size)
            frame = staging.show(table, turned, random, size=grown, at=random.normal(0.5, 0.05, 2))
            later.append((label, see(film(frame, staging.steady_light(random), random))))
    for count in 2, 4:
        known = [label for label, _ in taught[:count]]
        queries = [Query("any angle", v, (label,)) for label, v in later if label in known]
        queries += [Query("untaught thing", v, (UNKNOWN,)) for _, v in later[-3:]]
        yield Episode(taught[:count], queries)


# How often each kind is staged in each fold.
KINDS = {
    things: 150,
    fixed_camera: 450,
    lamp: 30,
    gestures: 8,
    car_park: 30,
    photos: 36,
    groceries: 3,
    many_classes: 6,
    any_angle: 10,
}


def _unrelated(random, see, sets, count):
    """So many queries, which show photos of these sets."""
    groups = [list(chain(*classes.values())) for classes in sets]
    files = [pick(pick(groups, random), random) for _ in range(count)]
    return [Query("unrelated photo", see(open_picture(file)), (UNKNOWN,)) for file in files]


def _some(items, random, count):
    return [items[n] for n in random.permutation(len(items))[:count]]


def _frames(video, count=10):
    with av.open(str(video)) as container:
        frames = [frame.to_image() for frame in container.decode(video=0)]
    return frames[:: -(-len(frames) // count)]
