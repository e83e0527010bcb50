"""Bundles written from the specification alone, so with sound checksums around anything."""

import hashlib
import zlib

import msgspec


def forge(payloads, pack=zlib.compress):
    data = digest = b"TEACHBOX\0\0\0\1"
    for packed in map(pack, payloads):
        digest = hashlib.sha256(digest + packed).digest()
        data += len(packed).to_bytes(4) + packed + digest
    return data


def payloads_of(data):
    payloads, rest = [], data[12:]
    while rest:
        size = int.from_bytes(rest[:4])
        payloads.append(zlib.decompress(rest[4 : 4 + size]))
        rest = rest[4 + size + 32 :]
    return payloads


def with_value(data, path, value):
    """The bundle with one value replaced, found by frame number and then by index or key."""
    place = frames = [msgspec.msgpack.decode(payload) for payload in payloads_of(data)]
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    return forge(map(msgspec.msgpack.encode, frames))
