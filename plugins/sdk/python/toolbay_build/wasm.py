"""The little of WebAssembly's binary format that the build needs."""

_HEADER_SIZE = 8
_CUSTOM_SECTION = 0


def without_custom_sections(module: bytes, mention: bytes) -> bytes:
    """The module without the custom sections that hold these bytes."""
    kept = [module[:_HEADER_SIZE]]
    start = _HEADER_SIZE
    while start < len(module):
        size, contents = _leb128(module, start + 1)
        end = contents + size
        if module[start] != _CUSTOM_SECTION or mention not in module[contents:end]:
            kept.append(module[start:end])
        start = end
    return b"".join(kept)


def _leb128(module: bytes, position: int) -> tuple[int, int]:
    """The unsigned number at this position, and the position after it."""
    number = shift = 0
    while True:
        byte = module[position]
        position += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return number, position
