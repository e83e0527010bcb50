"""The tokens and the certificate: made on first use, and private."""

import errno
import hashlib
import re
import secrets
import ssl
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path

from teachbox.errors import ConfigError
from teachbox.util.atomic_write import whole_file
from teachbox.web.addresses import network_addresses, own_names
from teachbox.web.settings import WebSettings

_PEM_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


class Credentials:
    def __init__(self, state_folder: Path, *, demo: bool = False) -> None:
        self.link_command = "teachbox demo --web" if demo else "teachbox link"  # which prints it
        self.folder = state_folder / "web"
        self._sync_token = self.folder / "sync-token"
        self._watch_token = self.folder / "watch-token"

    def token(self) -> str:
        return _read_token(self._made_once(self.folder / "token", _new_token))

    @cached_property
    def serving_token(self) -> str:
        """On a full or read-only disk that has none yet, one that lasts for this run."""
        try:
            return self.token()
        except ConfigError as error:
            if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EROFS):
                return _new_token().decode()
            raise

    def sync_token(self) -> str | None:
        """Good only for sync. There is none until `pair`, so nobody can call before then."""
        return _read_token(self._sync_token) if self._sync_token.exists() else None

    def pair(self) -> str:
        return _read_token(self._made_once(self._sync_token, _new_token))

    def unpair(self) -> None:
        with _translate_errors(self._sync_token):
            self._sync_token.unlink(missing_ok=True)

    def watch_token(self) -> str | None:
        """It can only watch. There is none until `make_watch_token`."""
        return _read_token(self._watch_token) if self._watch_token.exists() else None

    def make_watch_token(self) -> str:
        return _read_token(self._made_once(self._watch_token, _new_token))

    def tls_context(self, settings: WebSettings) -> ssl.SSLContext:
        certificate = self._certificate(settings)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with _translate_errors(f"{certificate}{f' or {settings.key}' if settings.key else ''}"):
            context.load_cert_chain(certificate, settings.key, password="")  # or it would prompt
        return context

    def fingerprint(self, settings: WebSettings) -> str:
        self.tls_context(settings)  # says what is wrong with a certificate, if anything is
        own, *_ = _PEM_CERTIFICATE.findall(self._certificate(settings).read_text("latin-1"))
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(own)).hexdigest()

    def _certificate(self, settings: WebSettings) -> Path:
        if settings.certificate:
            return Path(settings.certificate)
        return self._made_once(self.folder / "certificate.pem", lambda: _self_signed(settings))

    def _made_once(self, path: Path, make: Callable[[], bytes]) -> Path:
        with _translate_errors(path):
            if not path.exists():
                # deploy.sh shares the state folder between the service and its admin, by setgid.
                state = self.folder.parent
                shared = state.exists() and state.stat().st_mode & stat.S_ISGID
                self.folder.mkdir(0o770 if shared else 0o700, parents=True, exist_ok=True)
                with whole_file(path) as file:
                    Path(file.name).chmod(0o660 if shared else 0o600)
                    file.write(make())
        return path


def _new_token() -> bytes:
    return secrets.token_urlsafe(18).encode()


def _read_token(path: Path) -> str:
    with _translate_errors(path):
        token = path.read_text("utf-8-sig", "replace").strip()
    if not re.fullmatch(r"[A-Za-z0-9_-]{16,200}", token):
        raise ConfigError(
            f"{path} must hold 16 to 200 letters, digits, - and _; delete it to get a new token."
        )
    return token


@contextmanager
def _translate_errors(file: Path | str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLError:
        raise ConfigError(
            f"{file} can't be used: a certificate must be PEM, and come with its own key, "
            "which has no password."
        ) from None
    except OSError as error:
        raise ConfigError(f"{file} can't be used: {error.strerror}.") from error


def _self_signed(settings: WebSettings) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "teachbox")])
    names = [x509.DNSName(each) for each in sorted(own_names(settings)) if each.isascii()]
    addresses = [x509.IPAddress(ip_address(each)) for each in ["127.0.0.1", *network_addresses()]]
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        # Fixed dates, because a Pi's clock may be years out at its first start. Apple
        # refuses a life of over 825 days, unless it began before July 2019.
        .not_valid_before(datetime(2019, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(2100, 1, 1, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName([*names, *addresses]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    return certificate.public_bytes(pem) + key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
