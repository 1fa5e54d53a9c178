"""A JPEG's segments, read with no image library."""

import re

_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
# Within a scan, 0xFF is followed only by a zero or a restart's number.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")
_SEQUENTIAL = (b"\xc0", b"\xc1")
_SCAN = b"\xda"
_END = b"\xff\xd9"
_MAX_HEIGHT = 65_500  # libjpeg's


def header_alone(data: bytes) -> bytes | None:
    """The same JPEG with one blank row, if its pixels are one scan that reaches the end marker.

    libjpeg refuses nothing within such a scan, so this decodes if and only if the whole does.
    """
    frame, at = None, 2
    while segment := _SEGMENT.match(data, at):
        body, at = segment.end(), segment.end() + int.from_bytes(segment[2]) - 2
        if at < body or at > len(data):
            return None
        if segment[1] in _SEQUENTIAL:
            frame = body
        elif segment[1] == _SCAN:
            break
    if not segment or frame is None:
        return None
    height, components = data[frame + 1 : frame + 3], data[frame + 5 : frame + 6]
    if components != data[body : body + 1] or not 0 < int.from_bytes(height) <= _MAX_HEIGHT:
        return None
    if (marker := _MARKER.search(data, at)) is None or marker[0] != _END:
        return None
    return b"".join([data[: frame + 1], b"\0\1", data[frame + 3 : at], _END])
