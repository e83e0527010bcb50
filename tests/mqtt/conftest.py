from tests.controls.rig import things
from tests.mqtt.broker import broker

__all__ = ["broker", "things"]
