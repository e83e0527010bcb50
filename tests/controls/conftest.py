from tests.controls.rig import board, things

__all__ = ["board", "things"]
