"""Words are found wherever they fall: over talk, one after another, and in a phrase."""

import numpy as np
import pytest

from tests.sound.rooms import events, room
from tools.kit import sound_trials
from tools.kit.simulated_sound import samples

WORDS = "027"


@pytest.fixture
def say(shared):
    clips = {clip.path.stem: clip for clip in sound_trials.digits(shared)}

    def say(digits, number, speaker="jackson"):
        sounds = [clips[f"{digit}_{speaker}_{number}"].sound for digit in digits]
        return np.concatenate([0.2 * sound / np.abs(sound).max() for sound in sounds])

    return say


@pytest.fixture
def words(whisper, say):
    for word in WORDS:
        whisper.teach(word, [say(word, number) for number in range(5)])
    return whisper


@pytest.mark.parametrize(("gain", "least"), [(0, 12), (0.1, 10), (0.316, 6)])
def test_words_are_heard_over_talk(words, say, rng, gain, least):
    starts = {2 + 3 * n: word for n, word in enumerate(WORDS * 4)}
    stream = room(38, {t: say(word, 10 + t // 9) for t, word in starts.items()}, rng, -70)
    talk = np.concatenate([say("4918536", number, "george") for number in range(2)])
    heard = events(words, stream + gain * np.resize(talk, len(stream)), timed=True)
    assert all(starts.get(2 + (time - 2) // 3 * 3) == label for time, label in heard)
    assert len(heard) >= least


def test_the_teachers_other_words_raise_nothing(words, say, rng):
    apart = {1 + 1.5 * n: say(digit, 6) for n, digit in enumerate("1345689")}
    assert events(words, room(20, {**apart, 13: say("4918536", 7)}, rng)) == []


def test_words_need_no_pause_between_them(words, say, rng):
    assert events(words, room(6, {1.5: say("4082", 11)}, rng)) == ["0", "2"]


def test_a_phrase_is_more_than_its_words(whisper, say, rng):
    for phrase in "358", "354":
        whisper.teach(phrase, [say(phrase, number) for number in range(5)])
    said = "354", "8", "358", "853"
    stream = room(22, {1.5 + 4 * n: say(phrase, 12) for n, phrase in enumerate(said)}, rng)
    assert events(whisper, stream) == ["354", "358"]


def test_a_word_said_again_in_one_take_is_taught_as_one_word(whisper, say, rng):
    for word in "07":
        whisper.teach(word, room(5, {0.5 + 1.4 * n: say(word, n) for n in range(3)}, rng))
    assert events(whisper, room(8, {1.5: say("7", 9), 5: say("0", 9)}, rng)) == ["7", "0"]


def test_a_file_of_talk_is_labelled_by_the_word_in_it(words, say):
    talk = 0.1 * say("4918536", 0, "george")
    assert words.classify(talk).label is None
    talk[samples(1) :][: len(say("7", 9))] += say("7", 9)
    assert words.classify(talk).label == "7"
