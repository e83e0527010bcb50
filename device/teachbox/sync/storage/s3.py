"""An S3-compatible bucket as object storage."""

import configparser
import io
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.credentials.providers import AWSConfigProvider, ChainedProvider, EnvAWSProvider
from minio.error import MinioException, S3Error

from teachbox.errors import SyncError
from teachbox.sync.bundle import MAX_FRAME_BYTES, Readable, printable
from teachbox.sync.http import TIMEOUT, cause_of
from teachbox.sync.storage.base import GoneError, is_bundle_name

_HEAD = "HEAD"
_START_BYTES = 32 << 10
_AMAZON = "https://s3.amazonaws.com"


class Bucket:
    def __init__(self, spec: str, endpoint: str | None) -> None:
        self._bucket, _, prefix = spec.removeprefix("s3://").partition("/")
        if "@" in spec and ":" in self._bucket:
            raise SyncError("Give S3 keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead.")
        self._prefix = f"{prefix}/" if (prefix := prefix.strip("/")) else ""
        # Only a busy server is retried here; a broken link is for the caller's back-off.
        retries = urllib3.Retry(
            3, connect=0, read=0, other=0, backoff_factor=0.2, status_forcelist=[500, 502, 503, 504]
        )
        self._http = urllib3.PoolManager(timeout=TIMEOUT, retries=retries)
        address = endpoint or _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL") or _AMAZON
        try:
            server = urlsplit(address if "://" in address else f"https://{address}")
            if server.scheme not in ("http", "https") or server.path.strip("/"):
                raise ValueError
            self._client = Minio(
                server.netloc,
                secure=server.scheme == "https",
                region=_variable("AWS_REGION", "AWS_DEFAULT_REGION"),
                http_client=self._http,
                credentials=_keys(),
            )
        except ValueError:
            raise SyncError("An S3 endpoint looks like https://host or http://host:port.") from None
        self.name = f"s3://{self._bucket}/{self._prefix} at {server.netloc}"

    def head(self) -> str | None:
        try:
            with self.open(_HEAD) as stream:
                return stream.read(64).decode("latin-1")
        except GoneError:
            return None

    def announce(self) -> str:
        nonce = secrets.token_hex(16)
        self.put(_HEAD, nonce.encode())
        return nonce

    def listing(self, *, expected: bool) -> dict[str, str]:
        with self._translate_errors():
            return {
                name: entry.etag or ""
                for entry in self._client.list_objects(self._bucket, self._prefix)
                if is_bundle_name(name := (entry.object_name or "").removeprefix(self._prefix))
            }

    @contextmanager
    def open(self, name: str) -> Iterator[Readable]:
        with self._translate_errors(may_be_gone=True), ExitStack() as responses:

            def get(offset: int, length: int) -> Readable:
                try:
                    response = self._client.get_object(
                        self._bucket, self._prefix + name, offset, length
                    )
                except S3Error as error:
                    if error.code == "InvalidRange":  # it ends before that
                        return io.BytesIO()
                    raise
                responses.callback(response.release_conn)
                responses.callback(response.close)  # which keeps a connection that is drained
                return response

            yield _Download(get)

    def put(self, name: str, data: bytes) -> str:
        with self._translate_errors():
            # One request: an abandoned multipart upload would be out of a purge's reach.
            written = self._client.put_object(
                self._bucket,
                self._prefix + name,
                io.BytesIO(data),
                len(data),
                part_size=MAX_FRAME_BYTES,
            )
        return written.etag or ""

    def delete(self, name: str) -> None:
        with suppress(GoneError), self._translate_errors(may_be_gone=True):
            self._client.remove_object(self._bucket, self._prefix + name)

    def remove_partial_files(self) -> None:
        """An interrupted upload leaves nothing."""

    def close(self) -> None:
        self._http.clear()

    @contextmanager
    def _translate_errors(self, *, may_be_gone: bool = False) -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            if may_be_gone and error.code == "NoSuchKey":
                raise GoneError from None
            trouble = printable(f"{str(error.message).rstrip('.')} ({error.code})")
        except urllib3.exceptions.HTTPError as error:
            trouble = cause_of(error)
        except (MinioException, SyntaxError):  # the second is what XML parsers raise
            trouble = "the server does not answer as S3 does"
        except ValueError as error:
            trouble = printable(str(error))
        else:
            return
        raise SyncError(f"The bucket {self.name} can't be used: {trouble}.")


class _Download:
    """Asks for an object's start alone, which is all that is read of most compacted bundles."""

    def __init__(self, get: Callable[[int, int], Readable]) -> None:
        self._get = get
        start = get(0, _START_BYTES).read(_START_BYTES)
        self._stream: Readable = io.BytesIO(start)
        self._has_more = len(start) == _START_BYTES

    def read(self, size: int, /) -> bytes:
        data = self._stream.read(size)
        if len(data) < size and self._has_more:
            self._stream, self._has_more = self._get(_START_BYTES, 0), False
            data += self._stream.read(size - len(data))
        return data


def _keys() -> ChainedProvider:
    """Only from the environment and ~/.aws/credentials: no metadata service is ever asked."""
    provider = ChainedProvider([EnvAWSProvider(), AWSConfigProvider()])
    try:
        provider.retrieve()
    except (ValueError, configparser.Error):
        raise SyncError(
            "There are no S3 keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them "
            "in ~/.aws/credentials."
        ) from None
    return provider


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
