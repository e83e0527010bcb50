"""The system's Firefox, kept off the network and driven by Marionette, its own WebDriver."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

from tests.needs import program
from tools.kit.waiting import eventually

_PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,  # so that whatever is missed below reaches nobody
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "nimbus.rollouts.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.unified": False,
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()  # its greeting
        self.command("NewSession")

    def command(self, name, /, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert error is None, error["message"]
        return result.get("value", result)

    def evaluate(self, expression, *arguments):
        return self.command("ExecuteScript", script=f"return {expression}", args=arguments)

    def find(self, selector):
        return eventually(lambda: self.evaluate("document.querySelector(arguments[0])", selector))

    def wait_for(self, selector, text):
        shown = "document.querySelector(arguments[0])?.innerText ?? ''"
        eventually(lambda: text in self.evaluate(shown, selector), 60)

    def type(self, selector, text):
        [element] = self.find(selector).values()
        self.command("ElementSendKeys", id=element, text=text)

    def press(self, selector):
        corner = {"type": "pointerMove", "x": 0, "y": 0}
        self._mouse(corner, corner | {"origin": self.find(selector)}, {"type": "pointerDown"})

    def release(self):
        self._mouse({"type": "pointerUp"})

    def click(self, selector):
        self.press(selector)
        self.release()

    def _mouse(self, *steps):
        actions = [{"button": 0} | step for step in steps]
        self.command("PerformActions", actions=[{"type": "pointer", "id": "m", "actions": actions}])

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


@contextmanager
def firefox(profile):
    command = [program("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile"]
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    note = profile / "MarionetteActivePort"
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # or it ignores that server
    with subprocess.Popen([*command, profile], env=environment) as process:
        try:
            port = int(eventually(lambda: note.exists() and note.read_text(), 120))
            with (
                socket.create_connection(("127.0.0.1", port)) as line,
                line.makefile("rwb") as both,
            ):
                yield Firefox(both)
        finally:
            process.kill()
