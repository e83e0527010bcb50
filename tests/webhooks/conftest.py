from tests.controls.rig import things
from tests.webhooks.servers import ntfy, receiver

__all__ = ["ntfy", "receiver", "things"]
