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
_WESTERN = "cp1252"
# The code page in which Windows saves plain text, for languages that _NOT_WESTERN would refuse.
_CODE_PAGES = {
    **dict.fromkeys(("is", "fo"), _WESTERN),
    **dict.fromkeys(("cs", "hu", "pl", "hr", "ro", "sk", "sl"), "cp1250"),
    **dict.fromkeys(("ru", "uk", "bg"), "cp1251"),
    **dict.fromkeys(("lt", "lv", "et"), "cp1257"),
    **{"el": "cp1253", "tr": "cp1254", "he": "cp1255", "ar": "cp1256", "th": "cp874"},
    **{"ja": "cp932", "zh": "gbk", "ko": "cp949", "zh-TW": "cp950"},
}
# How much likelier than the usual code page another must be to cast doubt on it, and to be taken.
_DOUBT, _SURE = 1.2, 2
# What the letters of other code pages look like in the Western one.
_NOT_WESTERN = re.compile(
    r"[ðþýÐÞÝŸ¯¥¸÷]|[^\W\dm][³¹¿]|[³¹£×][^\W\d]|œ(?![uiUI])|[À-ÿ]{4}"
    r"|[ìùÈ][a-z]|è[aeiouáí]|[Øø].*[áí]|[áí].*ø|[ƒ†‡ˆ]|\w[‚‹‰]\w"
    r"|eò|ñ(?![aeiouáéíóúã])|õ(?!e)"
)
_WORD = re.compile(r'[^ \t\r\n,;|"]{1,60}')
_LETTER = re.compile(r"[^\W\x00-\xbfñ]")  # its neighbour settles an ñ, above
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
    """Unicode, the locale's code page, or a far likelier one. A close call is refused."""
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet

    found = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        compat_names=False,
        include_encodings=[*_UNICODE, *_CODE_PAGES.values()],
        no_match_encoding="utf-8",
    )
    odds = {one["encoding"] or "utf-8": one["confidence"] for one in found}
    best = max(odds, key=odds.__getitem__)
    if best in _UNICODE:
        return best
    own = _code_page(locale)
    usual = own or _WESTERN
    words, others = (_WORD.findall(data.decode(page, "replace")) for page in (usual, best))
    # chardet goes by letters, and makes nothing of a lone € or ½.
    differing = [w for w, o in zip(words, others, strict=False) if w != o and _LETTER.search(w)]
    lead = odds[best] / (odds.get(usual) or 1e-9) if differing else 1
    if lead >= _SURE and not locale:
        return best
    doubted = [word for word in words if not own and _NOT_WESTERN.search(word)]
    doubted += differing if lead >= (_SURE if locale else _DOUBT) else []
    if doubted:
        raise DataError(f'{where} is not UTF-8, and in {usual} it would say "{doubted[0]}". {_FIX}')
    return usual


def _code_page(locale: Profile | None) -> str | None:
    names = (locale.tag, locale.language) if locale else ()
    return next((_CODE_PAGES[name] for name in names if name in _CODE_PAGES), None)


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
