from tests.controls.rig import board
from tests.mqtt.broker import broker

__all__ = ["board", "broker"]
