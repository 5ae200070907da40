"""HTTP/1.1's chunked transfer coding."""


def encode_chunk(data: bytes) -> bytes:
    """One chunk. An empty one ends the body."""
    return b"%x\r\n%b\r\n" % (len(data), data)


class ChunkDecoder:
    """Takes a chunked body in parts that may end anywhere, and returns the data in each."""

    def __init__(self) -> None:
        self._unfinished_line = b""
        self._left_in_chunk = 0
        self._has_ended = False

    def feed(self, part: bytes) -> bytes:
        rest, self._unfinished_line = self._unfinished_line + part, b""
        data = []
        while rest and not self._has_ended:
            if self._left_in_chunk:
                piece = rest[: self._left_in_chunk]
                data.append(piece)
                self._left_in_chunk -= len(piece)
                rest = rest[len(piece) :]
                continue
            line, is_whole, rest = rest.partition(b"\r\n")
            if not is_whole:
                self._unfinished_line = line
            elif line:
                # The empty line is the one that follows a chunk's data. Any other gives a size.
                self._left_in_chunk = int(line.partition(b";")[0], 16)
                self._has_ended = self._left_in_chunk == 0
        return b"".join(data)
