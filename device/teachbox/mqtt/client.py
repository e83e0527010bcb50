"""A paho client for the config's broker, which reconnects by itself."""

import secrets
import ssl
import threading

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from teachbox.errors import ConfigError
from teachbox.mqtt.settings import MqttSettings

_KEEPALIVE_SECONDS = 20
_MAX_RETRY_SECONDS = 10
_GOODBYE_SECONDS = 2.0


def new_client(settings: MqttSettings) -> Client:
    name = f"teachbox{secrets.token_hex(7)}"  # equal ones throw each other off the broker
    client = Client(CallbackAPIVersion.VERSION2, name, protocol=MQTTProtocolVersion.MQTTv5)
    client.username_pw_set(settings.username, settings.password)
    if settings.uses_tls:
        client.tls_set_context(_verifying_context(settings.ca_file))
    client.reconnect_delay_set(max_delay=_MAX_RETRY_SECONDS)
    return client


def connect(client: Client, settings: MqttSettings) -> None:
    client.connect_async(settings.host, settings.broker_port, _KEEPALIVE_SECONDS)
    client.loop_start()


def disconnect(client: Client) -> None:
    client.disconnect()
    # Stopping waits for paho's thread, which a silent broker or name server can hold up.
    stopping = threading.Thread(target=client.loop_stop, daemon=True)
    stopping.start()
    stopping.join(_GOODBYE_SECONDS)


def why_unreachable(error: BaseException | None) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"is not trusted ({error.verify_message.rstrip('.')}; check `host` and `ca_file`)"
    return f"can't be reached ({error})"


def _verifying_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError as error:
        raise ConfigError(f"`mqtt.ca_file`: {ca_file} holds no certificate in PEM form.") from error
    except (OSError, ValueError) as error:
        raise ConfigError(f"`mqtt.ca_file`: {ca_file} can't be read ({error}).") from error
    # Python 3.13 sets this, and so refuses the usual home-made certificate authority.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
