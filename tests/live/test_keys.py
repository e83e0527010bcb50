from contextlib import closing

import teachbox
from teachbox.cli.terminal.key_bindings import Keys
from teachbox.live.watcher import Watcher
from tests.drawn import view


def test_u_drops_a_take_from_anywhere_or_undoes_and_r_redoes():
    with teachbox.open("store") as box, closing(Watcher("desk", box)) as watcher:

        def after(key):
            Keys([watcher]).press(key)
            return watcher.edit(box.classes).result(30)

        box.teach("mug", view("mug"))
        hold = watcher.hold("key", 20)
        assert after("u") == {"mug": 1}
        assert hold.saved.result(30) is None
        assert after("u") == {}
        assert watcher.to_redo == 'teach "mug"'
        assert after("r") == {"mug": 1}
