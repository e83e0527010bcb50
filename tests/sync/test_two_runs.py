import sys

import pytest

from teachbox import Box
from teachbox.sync.peer.pairing import PairingLink
from tools.kit.colour_card import quarters
from tools.kit.devices import two_devices
from tools.kit.stores import all_bytes
from tools.kit.waiting import eventually


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_paired_devices_share_their_live_answers(tmp_path):
    with two_devices(tmp_path) as (caller, host):
        link = host.command("link", "--sync")
        assert "Paired" in caller.command("sync", link)
        with Box(caller.store) as box:
            box.teach("taught here", quarters())
        host.wait_for("taught here")
        host.command("rename", "taught here", "renamed there")
        caller.wait_for("renamed there")
        host.command("undo")
        caller.wait_for("taught here")
        caller.command("forget", "taught here")
        caller.command("purge")
        host.wait_for(None)
        eventually(lambda: b"taught here" not in all_bytes(host.store) + all_bytes(caller.store))
    assert PairingLink.parse(link).token not in caller.log.read_text() + host.log.read_text()
