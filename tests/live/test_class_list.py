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
