from tests.controls.rig import board
from tests.mqtt.broker import broker
from tests.webhooks.servers import ntfy

__all__ = ["board", "broker", "ntfy"]
