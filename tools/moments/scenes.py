"""Things to teach and sounds to ask about, in scenes whose members are easily confused."""

from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE
from tools.kit import sound_trials
from tools.kit.simulated_sound import at_level, machine, made_up_sound, noise, samples, times
from tools.moments import rooms, speech
from tools.moments.rooms import Room

TAKES = 5
PLAIN = Room(np.zeros(8), narrow=False, decay=0.1, echo=0)


class Thing(NamedTuple):
    """What a class may be taught."""

    label: str
    takes: list  # of sounds
    fewest: int = 1  # takes, below which nobody could tell what the class is meant to be


class Play(NamedTuple):
    """A stretch of a stream, in which `label` is played from `start` to `end`, in seconds."""

    case: str
    label: str | None
    sound: np.ndarray
    start: float
    end: float
    like: frozenset = frozenset()  # labels that are no error, though they are not called for
    whole: bool = False  # nothing may answer before its end


class Scene(NamedTuple):
    things: list
    plays: list


def _take(sound, room, rng, behind=(-75, -48)):
    """Trimmed as a file may be, or with the room around it."""
    margins = (rng.integers(0, 900, 2), rng.integers(6000, 20_000, 2))[rng.random() < 0.7]
    sound = np.pad(at_level(room.heard(sound, rng), -30), margins)
    return sound + rooms.background(len(sound), rng.uniform(*behind), rng)


def _play(case, label, sound, room, rng, behind=(-75, -45), talk=None, **more):
    """`talk` is recorded words, and how many decibels down they go on."""
    start, length = rng.uniform(1.1, 1.5), len(sound) / SAMPLE_RATE
    stream = np.pad(at_level(room.heard(sound, rng), -30), (samples(start), samples(1.1)))
    if talk:
        words, down = talk
        spoken = room.heard(rooms.talk(words, len(stream), rng), rng)[: len(stream)]
        stream += at_level(spoken, -30 - down)
    stream += rooms.background(len(stream), rng.uniform(*behind), rng)
    return Play(case, label, stream, start, start + length, **more)


# Speech


def _alike(said, texts):
    """The texts that lie within what is said, or all but do."""
    whole = f" {' '.join(said)} "
    forms = {form for text in said for form in (text[:-1], text + "s")}
    return frozenset(text for text in texts if f" {text} " in whole or text in forms)


def speakers(corpus, count, rng):
    """Each teaches some of a vocabulary so small that others say those words too."""
    words = [text for text in corpus if " " not in text]
    vocabulary = rng.choice(words, count, replace=False).tolist()
    chatter = [s for t in words if t not in vocabulary for v in corpus[t].values() for s in v]
    voices = [*speech.PIPER * 3, *speech.FLITE, *["espeak"] * 2]
    for number in range(count):
        voice = voices[number % len(voices)]
        voice = f"espeak {number % speech.ESPEAK_VOICES}" if voice == "espeak" else voice
        own = {text: spoken[voice] for text, spoken in corpus.items() if voice in spoken}
        yield _speaker(own, vocabulary, chatter, list(corpus), rng)


def _speaker(renderings, vocabulary, chatter, texts, rng):
    throat, room, known = rng.uniform(0.85, 1.15), Room.drawn(rng, 0.6), list(renderings)

    def say(text):
        sound = renderings[text][rng.integers(len(renderings[text]))]
        return rooms.unevenly(rooms.faster(sound, throat * rng.uniform(0.96, 1.04)), rng)

    def ask(case, text, down=None, where=room):
        talk = down and (chatter, down)
        return _play(case, text, say(text), where, rng, talk=talk, like=_alike([text], texts))

    words = rng.permutation([text for text in known if text in vocabulary])[:4].tolist()
    phrases = rng.permutation([text for text in known if " " in text])[:1].tolist()
    free = [text for text in known if " " not in text and text not in vocabulary]
    taught, plays = words + phrases, []
    for text in taught:
        plays += [ask("word", text), ask("word", text, where=Room.drawn(rng, 0.8))]
        plays.append(ask("word over talk", text, rng.uniform(7, 22)))
    similar = [near for text in taught for near in get_close_matches(text, known, 3, 0.4)[1:]]
    for text in rng.choice(known, 8).tolist() + similar:
        plays.append(ask("word", text, rng.uniform(10, 25) * (rng.random() < 0.15)))
    for phrase in phrases:
        sound, like = say(phrase), _alike(phrase.split(), texts)
        cut = round(len(sound) * rng.uniform(0.3, 0.45))
        plays += [_play("talk", None, s, room, rng, like=like) for s in (sound[cut:], sound[:-cut])]
    for text in None, None, *words[:2]:
        said = rng.choice(free, 3 if text else 7).tolist()
        like, parts = _alike(said, texts), list(map(say, said))
        if text:
            plays.append(_within("word in a sentence", text, say(text), parts, like, room, rng))
        else:
            plays.append(_play("talk", None, np.concatenate(parts), room, rng, like=like))
    takes = ([_take(_said(say, text, rng), room, rng) for _ in range(TAKES)] for text in taught)
    return Scene(list(map(Thing, taught, takes)), plays)


def _within(case, label, word, others, like, room, rng):
    """Among other words, with no pause."""
    parts, place = [at_level(each, 0) for each in others], rng.integers(len(others) + 1)
    sound = np.concatenate([*parts[:place], at_level(word, 0), *parts[place:]])
    play = _play(case, label, sound, room, rng, like=like)
    start = play.start + sum(map(len, parts[:place])) / SAMPLE_RATE
    return play._replace(start=start, end=start + len(word) / SAMPLE_RATE)


def _said(say, text, rng):
    """Some people say it again while they hold the button."""
    count = rng.choice([1, 2, 3], p=[0.85, 0.1, 0.05])
    parts = [np.pad(say(text), (0, samples(rng.uniform(0.6, 1.2)))) for _ in range(count - 1)]
    return np.concatenate([*parts, say(text)])


def real_speakers(data, rng):
    """People vary more from take to take than synthetic voices do, and the combiner must know."""
    clips = [c for c in sound_trials.digits(data) if c.group in sound_trials.FITTED_SPEAKERS]
    for speaker in sound_trials.FITTED_SPEAKERS:
        own = [clip for clip in clips if clip.group == speaker]
        chatter = [c.sound[::-1] for c in clips if c.group != speaker]  # so that it is no word
        things, plays = [], []
        for label in sorted({clip.label for clip in own}):
            sounds = [clip.sound for clip in own if clip.label == label]
            things.append(Thing(label, sounds[:7]))
            plays += [_play("real word", label, s, PLAIN, rng, (-75, -48)) for s in sounds[7:]]
            for sound in sounds[-5:]:
                talk = chatter, rng.uniform(7, 20)
                plays.append(_play("real word over talk", label, sound, PLAIN, rng, talk=talk))
            for sound in sounds[7:11]:
                others = [own[number] for number in rng.choice(len(own), 3)]
                like, parts = frozenset(c.label for c in others), [c.sound for c in others]
                case = "real word in a sentence"
                plays.append(_within(case, label, sound, parts, like, PLAIN, rng))
        yield Scene(things, plays)


# Appliances


class _Buzzer(NamedTuple):
    pitch: float
    overtones: float  # their amplitude
    decay: float  # a second
    unsteadiness: float  # of its timing

    @classmethod
    def drawn(cls, rng):
        overtones, decay = rng.choice([0, rng.uniform(0, 0.4)]), rng.choice([0, 0, 0, 4])
        return cls(500 * 2 ** rng.uniform(0, 3.1), overtones, decay, rng.choice([0, 0.01, 0.04]))

    def play(self, notes, rng):
        """Each note is its seconds on, its seconds off, and its pitch against the buzzer's."""
        parts, (tempo, tuning) = [], 1 + rng.normal(0, [self.unsteadiness, 0.003])
        for on, off, pitch in notes:
            on, off = np.array([on, off]) * tempo * (1 + rng.normal(0, self.unsteadiness, 2))
            time, pitch = times(on), pitch * tuning * self.pitch
            partials = [(n, self.overtones * 2 / n) for n in (2, 3, 5) if n * pitch < 7500]
            tone = sum(
                gain * np.sin(2 * np.pi * n * pitch * time) for n, gain in [(1, 1), *partials]
            )
            tone *= np.minimum(1, 200 * np.minimum(time, on - time)) * np.exp(-self.decay * time)
            parts += [tone, np.zeros(samples(off))]
        return np.concatenate(parts[:-1])


def _seconds(notes):
    return sum(on + off for on, off, _ in notes) - notes[-1][1]


def _relatives(rng):
    """A pattern, one that goes on where it stops, and some that differ from it in one way."""
    while True:
        on, off = 0.06 * 2 ** rng.uniform(0, 3.4), 0.08 * 2 ** rng.uniform(0, 3.1)
        count, (longer, wider) = (
            rng.integers(2, 6),
            rng.uniform(1.5, 2.5, 2) ** rng.choice([-1, 1], 2),
        )
        pitches = 2 ** (rng.choice([0, 2, 4, 5, 7], 9) / 12 * (rng.random() < 0.2))
        uneven = rng.choice([1, 2.5], (9, 2)) if rng.random() < 0.3 else np.ones((9, 2))
        notes = [(on * a, off * b, p) for (a, b), p in zip(uneven, pitches, strict=True)]
        base, odd = notes[:count], rng.integers(count - 1)
        relatives = {
            "base": base,
            "more": notes[: count + rng.integers(1, 4)],
            "longer": [(on * longer, off, pitch) for on, off, pitch in base],
            "wider": [(on, off * wider, pitch) for on, off, pitch in base],
            "odd": [(on * 2.5 ** (n == odd), off, p) for n, (on, off, p) in enumerate(base)],
        }
        if max(map(_seconds, relatives.values())) < 5 and min(on * longer, off * wider) > 0.05:
            return relatives


def appliances(count, chatter, rng, *, dry=False):
    """`dry`: they are taught from clean files, which are all but the same, and heard in rooms."""
    for number in range(count):
        buzzer, room, patterns = _Buzzer.drawn(rng), Room.drawn(rng, 1.2), _relatives(rng)
        room = room._replace(narrow=False)
        behind = (-75, -50) if rng.random() < 0.6 else (-50, -32)
        if dry:
            room, behind = PLAIN, (-80, -60)
            buzzer = buzzer._replace(unsteadiness=rng.choice([0, 0, 0.01]), decay=0)
        patterns["single"], patterns["chirp"] = patterns["base"][:1], [(0.04, 0, 1)]
        patterns["blast"] = [(rng.uniform(1.5, 3), 0, 1)]

        def name(key, number=number):
            return f"appliance {number} {dry} {key}"

        def ask(case, key, notes, buzzer=buzzer, room=room, **more):
            talk = (chatter, rng.uniform(5, 20)) if rng.random() < 0.12 else None
            where = (
                room
                if rng.random() < 0.5 - 0.3 * dry
                else Room.drawn(rng, 1.2)._replace(narrow=False)
            )
            behind = (-70, -45) if rng.random() < 0.4 else (-45, -29)
            return _play(case, name(key), buzzer.play(notes, rng), where, rng, behind, talk, **more)

        taught = ["base", *rng.choice(["more", "more", "longer", "wider", "odd", "single"], 2)]
        taught = list(dict.fromkeys(taught))
        takes = rng.choice([2, 3, 3, TAKES])
        things = [
            Thing(
                name(key),
                [_take(buzzer.play(patterns[key], rng), room, rng, behind) for _ in range(takes)],
            )
            for key in taught
        ]
        brief = frozenset([name("single")] if patterns["single"][0][0] < 0.1 else [])
        plays = [ask("pattern", key, patterns[key], whole=True) for key in taught]
        plays += [
            ask("pattern", key, notes, whole=True, like=brief if key == "chirp" else frozenset())
            for key, notes in patterns.items()
        ]
        plays.append(
            ask(
                "pattern",
                "fragment",
                patterns["base"][1:],
                whole=True,
                like=frozenset([name("single")] * (len(patterns["base"]) == 2)),
            )
        )
        other = buzzer._replace(
            pitch=buzzer.pitch * 2 ** (rng.choice([-1, 1]) * rng.uniform(2, 6) / 12)
        )
        plays.append(ask("pattern", "other pitch", patterns["base"], other, whole=True))
        if number % 2:
            yield Scene(things, plays)
            continue

        # An alarm repeats its pattern, and its takes start and stop anywhere.
        *notes, (on, off, pitch) = patterns["base"]
        pause = rng.choice([off, max(2.5 * off, rng.uniform(0.5, 1.6))], p=[0.3, 0.7])
        alarm = [*notes, (on, pause, pitch)] * int(2 + 9 / (_seconds(patterns["base"]) + pause))
        cycle = min(_seconds(patterns["base"]) + pause, 4)

        def excerpt(alarm=alarm, buzzer=buzzer, room=room, behind=behind, cycle=cycle):
            sound = at_level(room.heard(buzzer.play(alarm, rng), rng), -30)
            if rng.random() < 0.5:
                sound = np.pad(sound, (samples(0.5), 0))
            else:
                sound = sound[samples(rng.uniform(0, cycle)) :]
            sound = sound[: samples(cycle + rng.uniform(2, 4.5))]
            return sound + rooms.background(len(sound), rng.uniform(*behind), rng)

        rung = frozenset(map(name, ["base", "more", "single"]))
        ringing = [
            ask("alarm", "alarm", alarm[: len(alarm) // share], like=rung) for share in (1, 2)
        ]
        parts = frozenset(map(name, ["base", "more", "fragment", "odd"]))
        plays = [
            p._replace(like=p.like | {name("alarm")})
            if p.label in parts and (p.label != name("fragment") or len(notes) > 1)
            else p
            for p in plays
        ]
        yield Scene([*things, Thing(name("alarm"), [excerpt() for _ in range(3)])], plays + ringing)


def loose_beeps(count, rng):
    """Bursts of any length and pace, which only their pitch tells apart."""
    for number in range(count):
        room, buzzer = Room.drawn(rng)._replace(narrow=False), _Buzzer.drawn(rng)
        on, behind = rng.uniform(0.08, 0.3), (-50, -30) if number % 2 else (-75, -55)
        things, plays = [], []
        for step in range(2):
            own = buzzer._replace(pitch=buzzer.pitch * 2 ** (step * rng.uniform(2, 4) / 12))
            counts = [*rng.permutation([1, *rng.integers(1, 6, TAKES - 1)]), *rng.integers(1, 7, 4)]
            bursts = [own.play([(on, rng.uniform(0.1, 0.5), 1)] * n, rng) for n in counts]
            label = f"beeps {number} {step}"
            things.append(
                Thing(label, [_take(b, room, rng, behind) for b in bursts[:TAKES]], TAKES)
            )
            plays += [_play("loose", label, b, room, rng, (-60, -28)) for b in bursts[TAKES:]]
        yield Scene(things, plays)


# Other sounds


def made_up(count, rng):
    """Bells, hisses and chirps as they are, and knocks that come in any number."""
    for number in range(count):
        room, things, plays = Room.drawn(rng, 0.8), [], []
        for kind in "made up", "made up", "knock":
            seed = rng.integers(2**32)
            make = _knocks if kind == "knock" else made_up_sound
            label = f"{kind} {number} {seed}"
            things.append(Thing(label, [_take(make(seed, rng), room, rng) for _ in range(TAKES)]))
            plays += [_play("loose", label, make(seed, rng), room, rng) for _ in range(4)]
        yield Scene(things, plays)


def _knocks(seed, rng):
    wood, time = np.random.default_rng(seed), times(0.15)
    modes, ring = 120 * 2 ** wood.uniform(0, 4, 6), wood.uniform(0.008, 0.04)
    pace, raps = rng.uniform(0.13, 0.45), []
    for _ in range(rng.integers(2, 6)):
        rap = rng.uniform(0.5, 1, 6) @ np.sin(
            2 * np.pi * np.outer(modes, time) * rng.uniform(0.97, 1.03)
        )
        rap = (rap + rng.normal(0, 1, len(time)) * np.exp(-time / 0.005)) * np.exp(-time / ring)
        raps.append(
            np.pad(rap * rng.uniform(0.6, 1), (0, samples(pace)))[
                : samples(pace * rng.uniform(0.85, 1.15))
            ]
        )
    return np.concatenate(raps)


def machines(count, rng):
    """They are taught while they run, or as they start. Plain rushes of noise are nobody's."""
    for number in range(count):
        hum, share, slope = 40 * 2 ** rng.uniform(0, 3), rng.uniform(0, 1.5), rng.uniform(0, 2)
        room, label = Room.drawn(rng), f"machine {number}"
        room = room._replace(colour=room.colour * (number % 3))

        def run(seconds, hum=hum, share=share * (number % 4 > 0), slope=slope, room=room):
            time = times(seconds) * rng.uniform(0.99, 1.01)
            tones = sum(
                np.sin(2 * np.pi * (hum * n * time + rng.random())) / n for n in range(1, 8)
            )
            return room.heard(share * tones + noise(len(time), 0, rng, slope), rng)[: len(time)]

        steady = [at_level(run(rng.uniform(2, 4)), -30) for _ in range(3)]
        takes = steady if number % 2 else [_take(sound, room, rng) for sound in steady]
        plays = [_play("machine", label, run(seconds), PLAIN, rng) for seconds in (2, 4)]
        plays.append(Play("machine", label, at_level(run(4), -30), 0, 4))
        like = frozenset(f"machine {other}" for other in range(count))
        plays = [play._replace(like=like) for play in plays]
        for _ in range(8):
            rush = rooms.background(samples(rng.uniform(0.2, 4)), 0, rng)
            plays.append(_play("noise", None, rush, PLAIN, rng, like=like))
        yield Scene([Thing(label, takes)], plays)


def plain_noises(count, rng):
    """Whoever teaches a hum or a rush that is just like everyday noise still wants it heard."""
    for number in range(count):
        slope, label = rng.uniform(0, 2), f"plain noise {number}"

        def run(seconds, slope=slope, hums=number % 2):
            length = samples(seconds)
            return machine(length, -30, rng) if hums else noise(length, -30, rng, slope)

        like = frozenset(f"plain noise {other}" for other in range(count))
        plays = [_play("machine", label, run(3), PLAIN, rng, like=like)]
        plays += [Play("machine", label, run(2.2), 0, 2.2, like) for _ in range(3)]
        yield Scene([Thing(label, [run(rng.uniform(2, 3)) for _ in range(3)])], plays)


def real_sounds(data, rng, *, files=False):
    """ESC-10. Clips of one recording either teach or are asked about, never both."""
    clips = sound_trials.esc10(data)
    for label in sorted({clip.label for clip in clips}):
        for taught, asked in sound_trials.FITTED_FOLDS, sound_trials.FITTED_FOLDS[::-1]:
            own = [clip for clip in clips if clip.label == label]
            takes = [clip.sound for clip in own if clip.group == taught]
            plays = []
            for sound in (clip.sound for clip in own if clip.group == asked):
                if files:
                    plays.append(Play("real clip", label, sound, 0, len(sound) / SAMPLE_RATE))
                    continue
                sound = sound[: np.flatnonzero(np.abs(sound) > np.abs(sound).max() / 100)[-1] + 512]
                plays.append(_play("real", label, sound, PLAIN, rng, (-65, -42)))
            yield Scene([Thing(label, takes)], plays)
