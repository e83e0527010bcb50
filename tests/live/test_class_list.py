import teachbox
from teachbox.live.class_list import ClassList


def test_an_added_class_keeps_its_key_and_a_forgotten_one_frees_it():
    with teachbox.open("store", "vectors:2") as box:
        class_list = ClassList(box.store)
        class_list.add("a")
        class_list.add("b")
        box.teach("b", [0, 1])
        class_list.refresh()
        assert class_list.keys() == {1: "a", 2: "b"}
        box.forget("a")
        class_list.add("c")
        class_list.refresh()
        assert class_list.keys() == {1: "c", 2: "b"}


def test_no_key_changes_when_another_class_is_merged_forgotten_or_brought_back():
    with teachbox.open("store", "vectors:2") as box:
        for label in "abcd":
            box.teach(label, [0, 1])
        class_list = ClassList(box.store)

        def keys_after(edit, *arguments):
            edit(*arguments)
            class_list.refresh()
            return class_list.own_keys

        assert class_list.claim_key(1) == "a"
        assert keys_after(box.forget, "b") == {"a": 1, "c": 3, "d": 4}
        assert keys_after(box.rename, "d", "e") == {"a": 1, "c": 3, "e": 4}
        assert keys_after(box.rename, "a", "c") == {"c": 3, "e": 4}
        assert class_list.keys()[1] == "c"
        assert keys_after(box.undo) == {"a": 1, "c": 3, "e": 4}
        assert keys_after(box.undo) == {"a": 1, "c": 3, "d": 4}
        assert keys_after(box.undo) == {"a": 1, "b": 2, "c": 3, "d": 4}


def test_keys_outlast_a_restart_and_edits_that_are_made_while_nothing_runs():
    with teachbox.open("store", "vectors:2") as box:
        for label in "abcde":
            box.teach(label, [0, 1])
        class_list = ClassList(box.store)
        box.forget("a")
        assert class_list.refresh()
        assert not class_list.refresh()
        assert ClassList(box.store).own_keys == {"b": 2, "c": 3, "d": 4, "e": 5}
        box.rename("b", "f")
        box.rename("e", "c")
        assert ClassList(box.store).own_keys == {"f": 2, "c": 3, "d": 4}
