"""What this device is called, learned without sending anything."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

import ifaddr

from teachbox.web.settings import DEFAULT_PORT, WebSettings

_HOME_DOMAINS = "", ".local", ".lan", ".home.arpa", ".internal"  # none can be registered
_VIRTUAL = "docker", "br-", "veth", "virbr", "tun", "utun", "wg", "tailscale", "zt", "vmnet"


def own_names(settings: WebSettings) -> set[str]:
    host = socket.gethostname()
    short = host.partition(".")[0]
    names = {"localhost", host, *(short + domain for domain in _HOME_DOMAINS), *settings.names}
    if not is_address(settings.host):
        names.add(settings.host)
    if settings.url:
        names.add(urlsplit(settings.url).hostname or host)
    return {name.lower() for name in names}


def network_addresses() -> list[str]:
    """This device's IPv4 addresses, those that a phone is likeliest to reach first."""
    adapters = sorted(ifaddr.get_adapters(), key=lambda adapter: adapter.name.startswith(_VIRTUAL))
    found = (each.ip for adapter in adapters for each in adapter.ips if isinstance(each.ip, str))
    return [ip for ip in found if not (ip_address(ip).is_loopback or ip_address(ip).is_link_local)]


def public_address(settings: WebSettings) -> str:
    """Where a browser finds a server with these settings."""
    return f"{settings.url.rstrip('/')}/" if settings.url else page_address(settings)


def page_address(settings: WebSettings) -> str:
    """Where it is without any proxy."""
    host = settings.host
    if host in ("0.0.0.0", "::"):
        host = next(iter(network_addresses()), socket.gethostname())
    scheme = "https" if settings.secure else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{settings.port or DEFAULT_PORT}/"


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
