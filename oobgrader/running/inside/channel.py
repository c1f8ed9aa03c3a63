"""The pipe between the grader and one process. The grader relays, unread, what one process sends to the other."""

import struct
from typing import IO

from msgspec import msgpack

from oobgrader import limits
from oobgrader.running.inside import messages
from oobgrader.running.inside.messages import Message

_HEADER = struct.Struct("!?I")  # whether the message is to be relayed, and its size

_FROM_GRADER = msgpack.Decoder(messages.Setup | messages.Order)
_FROM_PEER = msgpack.Decoder(messages.ToStudent | messages.ToJudge)

Incoming = messages.Setup | messages.Order | messages.ToStudent | messages.ToJudge


class TooLarge(ValueError):
    pass


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self.reader, self.writer = reader, writer

    def send(self, message: Message) -> None:
        self.write(False, msgpack.encode(message))

    def send_to_peer(self, message: Message) -> None:
        self.write(True, msgpack.encode(message))

    def receive(self) -> Incoming:
        """In a process. What the other process sent is never read as an order from the grader."""
        is_from_peer, body = self.read()
        return (_FROM_PEER if is_from_peer else _FROM_GRADER).decode(body)

    def write(self, is_for_peer: bool, body: bytes) -> None:
        if len(body) > limits.VALUE_BYTES:
            raise TooLarge(f"it is larger than {limits.VALUE_BYTES // limits.MB} MB")
        self.writer.write(_HEADER.pack(is_for_peer, len(body)))
        self.writer.write(body)
        self.writer.flush()

    def read(self) -> tuple[bool, bytes]:
        is_for_peer, size = _HEADER.unpack(self._exactly(_HEADER.size))
        if size > limits.VALUE_BYTES:
            raise EOFError("the message is too long")
        return is_for_peer, self._exactly(size)

    def _exactly(self, size: int) -> bytes:
        data = self.reader.read(size)
        if len(data) < size:
            raise EOFError("the other end has gone")
        return data
