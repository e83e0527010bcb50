import threading

import numpy as np
import pytest

from teachbox.errors import EmptyStoreError, InputError
from teachbox.index.building import IndexBuilder
from teachbox.store import Burst, NewExample
from tests.index.stores import DIMENSION, cluster, teach
from tools.kit.stores import send
from tools.kit.waiting import eventually

RULES = ["learned", "vote"]


def query(number):
    return cluster(number, 1, seed=99)[0]


def all_scores(index):
    return [index.classify(vector).scores for vector in cluster(7, 20, noise=3)]


@pytest.fixture
def fits(monkeypatch):
    """The name of the thread of each fit."""
    threads, write = [], IndexBuilder.write

    def counted(*arguments):
        threads.append(threading.current_thread().name)
        write(*arguments)

    monkeypatch.setattr(IndexBuilder, "write", counted)
    return threads


@pytest.fixture
def large(store):
    """Too large to be refitted between two answers."""
    for number, count in enumerate([600, 40, 40]):
        teach(store, str(number), cluster(number, count))
    return store


def test_an_empty_store_says_so(store, open_index):
    index = open_index()
    index.refit()
    assert index.verify() == []
    teach(store, "a", cluster(0, 1))
    assert index.classify(query(0)).best == "a"
    store.undo()
    with pytest.raises(EmptyStoreError, match="teach"):
        index.classify(query(0))


@pytest.mark.parametrize(
    "settings",
    [
        {"rule": "best"},
        {"segments": 0},
        {"segments": DIMENSION + 1},
        {"segments": 2.5},
        {"rule": "vote", "k": 0},
        {"k": 3},
        {"sensitivity": float("nan")},
    ],
)
def test_bad_settings_are_refused(open_index, settings):
    with pytest.raises(InputError):
        open_index(**settings)


@pytest.mark.usefixtures("no_background_refit")
@pytest.mark.parametrize("rule", RULES)
def test_every_edit_counts_at_once_without_a_refit(large, open_store, open_index, fits, rule):
    index, other = open_index(rule=rule), open_store()

    def best(number):
        answer = index.classify(query(number))
        assert set(answer.scores) == set(large.classes())
        return answer.best

    assert best(0) == "0"
    take = teach(other, "new", cluster(3, 1))
    assert best(3) == "new"
    assert index.classify(query(3)).nearest[0].take == take.id
    other.rename("0", "big")
    other.rename("1", "small")
    assert [best(0), best(1)] == ["big", "small"]
    other.rename("small", "big")
    assert [best(0), best(1)] == ["big", "big"]
    other.undo()
    assert best(1) == "small"
    other.move("take", take.id, "big")
    assert best(3) == "big"
    other.forget("label", "2")
    assert best(2) != "2"
    other.undo()
    assert best(2) == "2"
    assert len(fits) == 1


@pytest.mark.usefixtures("no_background_refit")
@pytest.mark.parametrize("seed", range(4))
def test_delta_blocks_vote_as_a_rebuilt_file_does(store, open_index, seed):
    random = np.random.default_rng(seed)

    def whole_numbers(count):
        return random.integers(-127, 128, (count, DIMENSION)).astype(np.float32)

    teach(store, "ends", np.full((2, DIMENSION), [[-127], [127]], np.float32))  # pins the scale
    teach(store, "ends", whole_numbers(300))
    takes = [teach(store, label, whole_numbers(520)) for label in "ab"]
    index = open_index(rule="vote", segments=7, k=3)
    queries = whole_numbers(10)
    for _ in range(25):
        index.classify(queries[0])
        label, take = random.choice(list("abcde")).item(), takes[random.integers(len(takes))]
        examples = store.examples(take.id)
        match random.integers(6) if examples else 0:
            case 0:
                takes.append(teach(store, label, whole_numbers(random.integers(1, 90))))
            case 1:
                store.rename(examples[0].label, label)
            case 2:
                store.move("take", take.id, label)
            case 3:
                store.forget("id", examples[0].id)
            case 4:
                store.forget("take", take.id)
            case 5:
                store.forget("label", examples[0].label)
                index.classify(queries[0])
                store.undo()
    from_deltas = index.classify_many(queries)
    index.refit()
    for before, after in zip(from_deltas, index.classify_many(queries), strict=True):
        assert before.scores == pytest.approx(after.scores)
        assert before.best == after.best


@pytest.mark.usefixtures("no_background_refit")
def test_an_edit_across_many_classes_is_patched_in(store, open_index, monkeypatch):
    monkeypatch.setattr("teachbox.index.incremental._MAX_REENCODED_ROWS", 10)
    for number in range(4):
        teach(store, str(number), cluster(number, 100))
    index = open_index()
    index.classify(query(0))
    store.forget("label", "3")
    takes = [teach(store, str(number), cluster(number + 5, 1)) for number in range(3)]
    for number, take in enumerate(takes):
        answer = index.classify(cluster(number + 5, 1)[0])
        assert (answer.nearest[0].take, set(answer.scores)) == (take.id, {"0", "1", "2"})


@pytest.mark.usefixtures("no_background_refit")
def test_a_class_in_a_delta_block_gets_its_fair_share(large, open_index):
    index = open_index()
    index.classify(query(0))
    teach(large, "3", cluster(3, 3, noise=1.5))
    queries = np.concatenate([cluster(number, 50, seed=1, noise=1.5) for number in range(4)])
    from_deltas = [answer.best for answer in index.classify_many(queries)]
    index.refit()
    refitted = [answer.best for answer in index.classify_many(queries)]
    assert np.mean(np.array(from_deltas) == refitted) > 0.95


@pytest.mark.usefixtures("no_background_refit")
def test_classes_far_beyond_the_fitted_range_are_told_apart(large, open_index):
    index = open_index(rule="vote")
    index.classify(query(0))
    for far in 1000, 2000:
        teach(large, str(far), cluster(0, 2) + far)
    assert [index.classify(query(0) + far).best for far in (1000, 2000)] == ["1000", "2000"]


@pytest.mark.parametrize("rule", RULES)
def test_the_order_of_teaching_does_not_matter(store, open_store, open_index, rule):
    takes = [
        (str(number % 3), [Burst([NewExample(views) for views in burst]) for burst in bursts])
        for number in range(6)
        for bursts in [cluster(number, 120, noise=2).reshape(20, 3, 2, -1)]
    ]
    for label, bursts in takes:
        store.add(label, bursts)
    other = open_store("other")
    teach(other, "gone", cluster(9, 5))
    other.forget("label", "gone")
    for label, bursts in reversed(takes):
        other.add(label, [Burst(burst.examples[::-1]) for burst in bursts[::-1]])
    assert all_scores(open_index(rule=rule)) == all_scores(open_index(other, rule=rule))


def test_a_first_answer_is_a_refitted_one(large, open_index):
    open_index().refit()
    teach(large, "3", cluster(3, 5))
    first = all_scores(open_index())
    refitted = open_index()
    refitted.refit()
    assert first == all_scores(refitted)


def test_answers_go_on_during_a_refit(large, open_index, monkeypatch):
    index = open_index()
    index.classify(query(0))
    began, may_end, write = threading.Event(), threading.Event(), IndexBuilder.write

    def held(*arguments):
        began.set()
        assert may_end.wait(60)
        write(*arguments)

    monkeypatch.setattr(IndexBuilder, "write", held)
    monkeypatch.setattr("teachbox.index.index._PAUSE_SECONDS", 0)
    teach(large, "3", cluster(3, 5))
    index.classify(query(0))
    assert began.wait(60)
    teach(large, "4", cluster(4, 5))
    assert index.classify(query(4)).best == "4"
    files = set(large.segment_folder.glob("*.segment"))
    may_end.set()
    eventually(lambda: set(large.segment_folder.glob("*.segment")) - files)
    assert index.classify(query(4)).best == "4"
    eventually(lambda: all_scores(index) == all_scores(open_index()))


def test_threads_may_ask_while_others_teach(large, open_index, monkeypatch):
    monkeypatch.setattr("teachbox.index.index._PAUSE_SECONDS", 0)
    index, answers = open_index(), {}

    def teach_and_ask(first):
        for number in range(first, first + 5):
            teach(large, str(number), cluster(number, 3))
            answers[str(number)] = index.classify(query(number)).best

    threads = [threading.Thread(target=teach_and_ask, args=[first]) for first in (10, 20, 30)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(answers) == list(answers.values())
    assert len(answers) == 15


@pytest.mark.parametrize("rule", RULES)
def test_nearest_names_the_example_itself(store, open_index, rule):
    teach(store, "a", cluster(0, 10))
    teach(store, "b", cluster(1, 10))
    take = teach(store, "a", cluster(0, 1, seed=5))
    nearest = open_index(rule=rule, segments=4).classify(cluster(0, 1, seed=5)[0]).nearest
    assert nearest[0] == (store.examples(take.id)[0].id, "a", take.id, 1.0)
    assert nearest[-1].label == "b"


@pytest.mark.usefixtures("no_background_refit")
def test_a_large_store_is_refitted_only_after_many_edits(large, open_index, fits, monkeypatch):
    monkeypatch.setattr("teachbox.index.index.SMALL_STORE", 300)
    open_index().refit()
    teach(large, "3", cluster(3, 2))
    open_index().refit_if_due()
    assert open_index().classify(query(3)).best == "3"
    assert len(fits) == 1
    teach(large, "3", cluster(3, 300, seed=1))
    open_index().refit_if_due()
    assert len(fits) == 2


@pytest.fixture
def receive(large, open_store, monkeypatch):
    """Syncs in a class of 60, where delta blocks have room for only one."""
    monkeypatch.setattr("teachbox.index.incremental._MAX_DELTA_ROWS", 100)

    def receive(number):
        teach(other := open_store(f"other {number}"), str(number), cluster(number, 60))
        send(other, large)

    return receive


def live_classes(index):
    return "".join(sorted(index.classify(query(0), live=True).scores))


@pytest.mark.usefixtures("no_background_refit")
def test_a_large_sync_holds_up_no_live_answer_and_no_other_edit(large, receive, open_index, fits):
    index, seen = open_index(), []
    index.refit()
    for number in 3, 4, 5:
        receive(number)
        seen.append(live_classes(index))
    assert seen == ["0123"] * 3
    teach(large, "6", cluster(6, 12))
    large.forget("label", "1")
    large.rename("2", "7")
    large.rename("0", "8")
    assert live_classes(index) == "3678"
    assert index.classify(query(6), live=True).label == "6"
    assert len(fits) == 1

    assert index.classify(query(5)).label == "5"
    assert (live_classes(index), len(fits)) == ("345678", 2)


def test_what_was_postponed_is_fitted_once_no_more_comes(receive, open_index, fits, monkeypatch):
    index, coming = open_index(), [5, 6, 7]
    index.refit()
    closed = index._closed.wait

    def pause(_):
        if coming:
            receive(coming.pop())
            live_classes(index)
        return closed(0)

    monkeypatch.setattr(index._closed, "wait", pause)
    receive(3)
    receive(4)
    live_classes(index)
    eventually(lambda: index._worker is None)
    assert (live_classes(index), fits[1:]) == ("01234567", ["teachbox-refit"])


def test_what_arrives_during_a_refit_gets_another(receive, open_index, monkeypatch):
    write, coming = IndexBuilder.write, [3, 4]

    def beside_a_sync(*arguments):
        while coming:
            receive(coming.pop())
        write(*arguments)

    monkeypatch.setattr(IndexBuilder, "write", beside_a_sync)
    (index := open_index()).refit()
    eventually(lambda: live_classes(index) == "01234")


@pytest.mark.usefixtures("no_background_refit")
def test_a_live_answer_waits_if_all_else_is_forgotten(large, receive, open_index):
    (index := open_index()).refit()
    for number in range(3, 9):
        receive(number)
    for label in "012":
        large.forget("label", label)
    assert live_classes(index) == "345678"


def test_a_large_import_is_fitted_at_once(large, open_index, monkeypatch):
    monkeypatch.setattr("teachbox.index.incremental._MAX_DELTA_ROWS", 100)
    index = open_index()
    index.classify(query(0))
    teach(large, "3", cluster(3, 700))
    assert index.classify(query(3)).label == "3"
    assert len(index._classifier().blocks) == 1
