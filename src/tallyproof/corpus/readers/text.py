"""Label files as text and as JSON."""

import json
import os
from decimal import Decimal
from pathlib import Path
from typing import Any

from tallyproof.corpus.readers.code_pages import code_page, doubt_about
from tallyproof.corpus.readers.context import Context
from tallyproof.errors import DataError, UsageError
from tallyproof.imaging.formats import MAX_BYTES
from tallyproof.labels import too_deep

_FIX = "Pass its --encoding (such as --encoding cp1250), or save it as UTF-8."


def read_bytes(path: str | Path, where: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise DataError(f"{where} is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
            return file.read()
    except OSError as error:
        raise DataError(f"{where} cannot be read ({error.strerror}).") from error


def read_text(path: Path, where: str, context: Context) -> str:
    """In `--encoding`, or else in Unicode, or else in the locale's Windows code page."""
    data = read_bytes(path, where)
    # JSON's rule suits any text that starts in ASCII: a byte-order mark, or else its zero bytes.
    encoding = context.encoding or json.detect_encoding(data)
    text = _decoded(data, encoding)
    if text is None and not context.encoding and encoding == "utf-8":
        text = _decoded(data, encoding := code_page(context.locale))
        if text and (doubt := doubt_about(data, context.locale)):
            raise DataError(
                f"{where} is not UTF-8: {doubt}. Pass --encoding {encoding} if that one is right, "
                "or else its own --encoding, or save it as UTF-8."
            )
    if text is None or "\0" in text:
        raise DataError(f"{where} is not text in {encoding}. {_FIX}")
    return text


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UsageError(
            f"--encoding {encoding} is not an encoding. Use a name such as utf-8 or cp1250."
        ) from None
    except UnicodeError:
        return None


def read_json(path: str | Path, where: str) -> Any:
    return parse_json(read_bytes(path, where), where)


class _KeyTwice(Exception):
    pass


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if members[key] != value:
                raise _KeyTwice(key)
    return members


# Making a decoder takes longer than decoding a document's labels.
_DECODER = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_unique)


def parse_json(data: bytes | str, where: str) -> Any:
    """Numbers keep their digits, and a key that stands twice cannot hide a label."""
    try:
        if isinstance(data, bytes):
            data = data.decode(json.detect_encoding(data), "surrogatepass")
        elif data.startswith("\ufeff"):
            return json.loads(data)  # which names the mark as the fault
        return _DECODER.decode(data)
    except _KeyTwice as key:
        raise DataError(f'{where} has "{key}" twice in one object. Remove one.') from None
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in error.doc.strip() else ""
        place = f"{line}column {error.colno}"
        raise DataError(f"{where} is not valid JSON ({place}: {error.msg}).") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{where} is not UTF-8, as JSON must be. Save it as UTF-8.") from error
    except RecursionError as error:
        raise DataError(too_deep(where)) from error
    except (ValueError, ArithmeticError) as error:
        raise DataError(f"{where} holds a number that is too large to read.") from error


def label_object(content: Any, where: str) -> dict[str, Any]:
    if isinstance(content, list) and len(content) == 1:
        content = content[0]
    if not isinstance(content, dict):
        raise DataError(f'{where} must hold one object of labels, such as {{"total": 11.30}}.')
    return content
