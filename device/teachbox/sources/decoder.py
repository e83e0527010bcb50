"""Decoding live video no more than its watchers need."""

import time
from collections import deque
from contextlib import suppress
from functools import partial

import av

from teachbox.core.arrays import Picture
from teachbox.media.containers import Packet
from teachbox.media.images import turn
from teachbox.media.memory import MAX_PACKET_BYTES, machine_share
from teachbox.media.video import Converter, decoder_options
from teachbox.sources.base import Ask
from teachbox.sources.movement import Brightness, brightness, changed, matters, shifted
from teachbox.sources.reconnecting import Capture
from teachbox.sources.scout import Scout, can_scout, is_whole_if_key

_MOST_WAITING = 1000  # packets, of a stream that sends no key frames
_DECODING_SECONDS = 0.25  # after which a board that can't keep up shows what it has
_STILL_SECONDS = 1.0  # without movement, after which a scout takes over at the next key frame
_SLOWEST_SECONDS = 1.0  # by which a scout's pictures may be late, if few are wanted


class _Group:
    """The packets from one key frame up to the next. One thread adds, and another takes."""

    def __init__(self, number: int, *, has_key: bool) -> None:
        self.number, self.has_key = number, has_key
        self.undecoded: deque[Packet] = deque(maxlen=_MOST_WAITING)
        self.unscouted: deque[Packet] = deque(maxlen=_MOST_WAITING)
        self.size = 0  # bytes


class LazyDecoder:
    """Decodes only when a picture is wanted, and only from the newest key frame on.

    While a scene is still, a `Scout` watches it, and the last key frame stands for each picture.
    """

    def __init__(self, codec: av.VideoCodecContext, rotation: int, ask: Ask | None = None) -> None:
        codec.options = decoder_options(machine_share())
        self._codec, self._rotation, self._ask = codec, rotation, ask
        self._convert = Converter()
        self._receiving = self._decoding = self._current = _Group(0, has_key=False)
        self._picture: Picture | None = None
        self._scout: Scout | None = None
        self._keys_are_whole = True
        self._scene: Brightness | None = None  # at the last movement or key frame
        self._moved = self._called = 0.0
        # Of CPU time for a packet, lately. By the wall clock a busy board would seem slow, decode
        # more so as not to fall behind, and so stay busy.
        self._seconds_each = 0.0

    def receive(self, packet: Packet) -> Capture:
        if packet.is_keyframe or self._receiving.size > MAX_PACKET_BYTES:
            self._receiving = _Group(self._receiving.number + 1, has_key=packet.is_keyframe)
        group = self._receiving
        group.size += packet.size
        copy: Packet = av.Packet(packet.size)  # a webcam's packet is the driver's memory, on loan
        memoryview(copy)[:] = memoryview(packet)
        copy.is_keyframe = packet.is_keyframe
        group.undecoded.append(copy)
        group.unscouted.append(copy)
        return partial(self._newest, group)

    def _newest(self, group: _Group) -> Picture | None:
        is_new, self._current = group is not self._current, group
        now = time.monotonic()
        delay, self._called = (now - self._called) * (1 + self._codec.reorder_depth), now
        if delay > _SLOWEST_SECONDS or (self._ask and self._ask().urgent):
            self._wake()
        elif (
            is_new and group.has_key and self._keys_are_whole and self._is_still and not self._scout
        ):
            self._scout = Scout(self._codec, decoder_options(machine_share()))
        if self._scout:
            self._watch(self._scout, group)
        if self._scout:
            # A slow board decodes what it could not catch up with at once.
            seconds_each = max(self._seconds_each, 1e-6)  # a coarse clock may have measured 0
            self._decode(group, leave=int(_DECODING_SECONDS / seconds_each))
            return self._picture
        group.unscouted.clear()
        if (frame := self._decode(group)) is None:
            return None
        if self._ask and can_scout(frame, self._codec):
            self._notice(frame)
        return self._show(frame)

    @property
    def _is_still(self) -> bool:
        return self._scene is not None and time.monotonic() - self._moved > _STILL_SECONDS

    def _wake(self) -> None:
        self._scout, self._moved = None, time.monotonic()

    def _watch(self, scout: Scout, group: _Group) -> None:
        while group.unscouted:
            scout.offer(group.unscouted.popleft())
        if (frames := scout.look()) is None or not group.has_key:
            self._wake()
        for frame in frames or ():
            self._notice(frame)
            if frame.key_frame:
                self._show(frame)

    def _notice(self, frame: av.VideoFrame) -> None:
        assert self._ask
        seen, regions = brightness(frame), self._ask().regions
        moved = self._scene is None or any(
            matters(mask, regions, self._rotation)
            for mask in (changed(seen, self._scene), shifted(frame))
        )
        if moved:
            self._wake()
        if moved or frame.key_frame:
            self._scene = seen

    def _decode(self, group: _Group, leave: int = 0) -> av.VideoFrame | None:
        packets, frame = group.undecoded, None
        if len(packets) <= leave:
            return None
        last = self._decoding
        if group is not last and (last.undecoded or group.number > last.number + 1):
            self._codec.flush_buffers()  # what it holds back is from before the skipped packets
        self._decoding = group
        deadline = time.monotonic() + _DECODING_SECONDS
        while len(packets) > leave and (frame is None or time.monotonic() < deadline):
            started = time.thread_time()
            with suppress(av.FFmpegError):
                for frame in self._codec.decode(packets.popleft()):
                    self._keys_are_whole &= is_whole_if_key(frame)
            self._seconds_each += 0.1 * (time.thread_time() - started - self._seconds_each)
        return frame

    def _show(self, frame: av.VideoFrame) -> Picture | None:
        try:
            self._picture = turn(self._convert(frame), self._rotation)
        except av.FFmpegError:  # a damaged header can name colours that don't exist
            return None
        return self._picture
