"""A link between two processes. It reads no further than one message, since a fork may be the next to read."""

import struct
from io import RawIOBase
from typing import Generic, TypeVar

from msgspec import msgpack

from oobgrader import limits
from oobgrader.running.inside.messages import Message

_SIZE = struct.Struct("!I")

_Incoming = TypeVar("_Incoming")


class TooLarge(ValueError):
    pass


class Channel(Generic[_Incoming]):
    def __init__(self, reader: RawIOBase, writer: RawIOBase, decoder: "msgpack.Decoder[_Incoming]") -> None:
        self.reader, self.writer, self._decoder = reader, writer, decoder

    def fileno(self) -> int:
        return self.reader.fileno()

    def send(self, message: Message) -> None:
        framed = bytearray(_SIZE.size)
        _ENCODER.encode_into(message, framed, _SIZE.size)
        if (size := len(framed) - _SIZE.size) > limits.VALUE_BYTES:
            raise TooLarge(f"it is larger than {limits.VALUE_BYTES // limits.MB} MB")
        _SIZE.pack_into(framed, 0, size)
        rest = memoryview(framed)
        while rest:
            rest = rest[self.writer.write(rest) :]

    def receive(self) -> _Incoming:
        (size,) = _SIZE.unpack(self._exactly(_SIZE.size))
        if size > limits.VALUE_BYTES:
            raise EOFError("the message is too long")
        return self._decoder.decode(self._exactly(size))

    def close(self) -> None:
        self.reader.close()
        self.writer.close()

    def _exactly(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            if not (count := self.reader.readinto(rest)):
                raise EOFError("the other end has gone")
            rest = rest[count:]
        return data


_ENCODER = msgpack.Encoder()
