"""Inflates a body piece by piece, and never past a limit."""

import zlib

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_START_OF_GZIP = b"\x1f"
# zlib copies all input that follows a member, which is slow for many members in a large chunk.
_PIECE = 4096


class Inflater:
    """Reads zlib, or gzip of any number of members."""

    def __init__(self, limit: int) -> None:
        self._room = limit + 1  # One byte past the limit shows that the body is too large.
        self._member = zlib.decompressobj(wbits=_GZIP_OR_ZLIB)

    @property
    def is_at_end(self) -> bool:
        """Whether the chunks so far end with a whole member, its checksum included."""
        return self._member.eof

    def inflate(self, chunk: bytes) -> bytes:
        """Return what the body's next chunk inflates to. Raises `zlib.error` if it is damaged."""
        inflated = bytearray()
        for start in range(0, len(chunk), _PIECE):
            inflated += self._inflate_piece(chunk[start : start + _PIECE])
        return bytes(inflated)

    def _inflate_piece(self, piece: bytes) -> bytearray:
        inflated = bytearray()
        while piece and self._room:
            if self._member.eof:
                if not piece.startswith(_START_OF_GZIP):
                    break  # Some servers pad the body after its last member.
                self._member = zlib.decompressobj(wbits=_GZIP_OR_ZLIB)
            output = self._member.decompress(piece, self._room)
            self._room -= len(output)
            inflated += output
            piece = self._member.unused_data
        return inflated
