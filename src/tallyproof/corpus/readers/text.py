"""Label files as text and as JSON."""

import json
import os
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from tallyproof.corpus.readers.context import Context
from tallyproof.errors import DataError, UsageError
from tallyproof.imaging.formats import MAX_BYTES
from tallyproof.labels import too_deep
from tallyproof.locales import Profile

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WESTERN, _BALTIC = "cp1252", "cp1257"
# The code page in which Windows saves plain text, where it is not the Western one.
_CODE_PAGES = {
    **dict.fromkeys(("cs", "hu", "pl", "hr", "ro", "sk", "sl"), "cp1250"),
    **dict.fromkeys(("ru", "uk", "bg"), "cp1251"),
    **dict.fromkeys(("lt", "lv", "et"), _BALTIC),
    **{"el": "cp1253", "tr": "cp1254", "he": "cp1255", "ar": "cp1256", "th": "cp874"},
    **{"ja": "cp932", "zh": "gbk", "ko": "cp949", "zh-TW": "cp950"},
}
# Shares of the best reading's confidence: from which any code page is its rival, and from which
# the locale's own, or else the Western one, is possible.
_RIVAL, _POSSIBLE = 0.85, 0.5
_WEIGHTS = {_BALTIC: 0.8}  # nearly any Western word is likely in that page too
_WORD = re.compile(r'[^ \t\r\n,;|"]{1,60}')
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
    """In `--encoding`, or else in the one encoding that the bytes are likely to be in."""
    data = read_bytes(path, where)
    encoding = context.encoding or _detected(data, where, context.locale)
    text = _decoded(data, encoding)
    if text is None or "\0" in text:
        raise DataError(f"{where} is not text in {encoding}. {_FIX}")
    return text


def _detected(data: bytes, where: str, locale: Profile | None) -> str:
    """A locale's own code page is taken if it can be. Otherwise the likely ones must read alike."""
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet

    found = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        compat_names=False,
        include_encodings=[*_UNICODE, _WESTERN, *_CODE_PAGES.values()],
        no_match_encoding="utf-8",
    )
    odds = {
        (e := one["encoding"] or "utf-8"): one["confidence"] * _WEIGHTS.get(e, 1) for one in found
    }
    best = max(odds, key=odds.__getitem__)
    if best in _UNICODE:
        return best
    usual = _code_page(locale)
    is_possible = odds.get(usual, 0) >= _POSSIBLE * odds[best]
    if locale and is_possible:
        return usual
    likely = [encoding for encoding in odds if odds[encoding] >= _RIVAL * odds[best]]
    own = usual if locale or is_possible else best
    texts = {encoding: data.decode(encoding, "replace") for encoding in (own, *likely)}
    if not (rivals := [encoding for encoding in likely if texts[encoding] != texts[own]]):
        return own
    words = zip(_WORD.findall(texts[own]), _WORD.findall(texts[rivals[0]]), strict=False)
    one, other = next((pair for pair in words if pair[0] != pair[1]), ("", ""))
    raise DataError(
        f'{where} is not UTF-8: in {own} it says "{one}", and in {rivals[0]} "{other}". '
        "Pass the right one as --encoding, or save it as UTF-8."
    )


def _code_page(locale: Profile | None) -> str:
    names = (locale.tag, locale.language) if locale else ()
    return next((_CODE_PAGES[name] for name in names if name in _CODE_PAGES), _WESTERN)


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
