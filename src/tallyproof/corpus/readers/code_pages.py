"""The Windows code page of text that is not Unicode, and whether its letters can be trusted.

No page is guessed: on a few names a detector is often wrong, and cannot tell when.
"""

import re
from contextlib import suppress

from tallyproof.locales import Profile

_WESTERN = "cp1252"
# Each language's own letters, under the code page in which Windows saves it. Model-written.
_ALPHABETS = {
    _WESTERN: {
        **{"fr": "àâçèêëîïôùûœ", "es": "áíñú¿¡ºª", "ca": "àçèíïòúºª", "it": "àèìòùº"},
        **{"pt": "àáâãçêíôõúºª", "nl": "èëï", "sv": "å", "da": "åæø", "nb": "åæø"},
        **{"is": "áðíúýþæ", "fo": "áðíúýæø"},
    },
    "cp1250": {
        **{"cs": "áčďěíňřšťúůýž", "sk": "áčďíĺľňôŕšťúýž", "pl": "ąćęłńśźż", "hu": "áíőúű"},
        **{"hr": "čćđšž", "sl": "čćšž", "ro": "ăâîşţ"},
    },
    "cp1254": {"tr": "âçğıİîşû"},
    "cp1257": {"lt": "ąčęėįšųūž", "lv": "āčēģīķļņšūž", "et": "õšž"},
}
_PAGES = {
    **{language: page for page, alphabets in _ALPHABETS.items() for language in alphabets},
    **dict.fromkeys(("ru", "uk", "bg"), "cp1251"),
    **{"el": "cp1253", "he": "cp1255", "ar": "cp1256", "th": "cp874"},
    **{"ja": "cp932", "zh": "gbk", "ko": "cp949", "zh-TW": "cp950"},
}
# These have the same bytes in every page with an alphabet, and may stand in any language's file.
_SHARED = frozenset("äéóöüßÄÉÓÖÜ€‚„…‘’“”•–—™\xa0§©«®°±´µ·»×²½")
# £5 and m³, which would be Polish letters if a letter followed.
_SIGNS = re.compile(rb"[\xa3\xa5](?![A-Za-z\x80-\xff])|\bm\xb3(?![A-Za-z\x80-\xff])")
# What ñ, ão, å and à become in other pages, and what other scripts become in the Western one.
_NO_WORD = re.compile(
    r"ń[aeiouó]|[ăģ]o\b|\b[ĺŕ]|[ĺŕ]\b|[aeiouy][ĺŕ]|[ĺŕ][aeiouy]|[à-öø-ÿ]{3}|[®©§±][a-z]", re.I
)
_LATIN_WORD = re.compile(r"[A-Za-z][^\W\dA-Za-z_]|[^\W\dA-Za-z_][A-Za-z]|\b[àèé]\b")
_LONGEST_WORD = 60


def code_page(locale: Profile | None) -> str:
    names = (locale.tag, locale.language) if locale else ()
    return next((_PAGES[name] for name in names if name in _PAGES), _WESTERN)


def doubt_about(data: bytes, locale: Profile | None) -> str | None:
    """Why `data`, which decodes in the locale's code page, may have been saved in another."""
    page, plain = code_page(locale), _SIGNS.sub(b" ", data)
    own = plain.decode(page, "replace")
    if locale and _is_spelt_in(own, _ALPHABETS.get(page, {}).get(locale.language)):
        return None
    readings = _latin_readings(plain)
    if rival := next((other for other, text in readings.items() if text != own), None):
        return _shown(data, page, rival)
    return None if page in readings or page not in _ALPHABETS else _shown(data, page, None)


def _is_spelt_in(text: str, alphabet: str | None) -> bool:
    if alphabet is None:
        return False
    letters = _SHARED.union(alphabet, alphabet.upper())
    return all(one.isascii() or one in letters for one in set(text))


def _latin_readings(data: bytes) -> dict[str, str]:
    """The text under each code page in which it keeps to the letters of one language."""
    readings = {}
    for page, alphabets in _ALPHABETS.items():
        with suppress(UnicodeError):
            text = data.decode(page)
            used = "".join(one for one in set(text) if not one.isascii())
            if not any(_is_spelt_in(used, alphabet) for alphabet in alphabets.values()):
                continue
            is_latin = not any(map(str.isalpha, used)) or _LATIN_WORD.search(text)
            if is_latin and not _NO_WORD.search(text):
                readings[page] = text
    return readings


def _shown(data: bytes, page: str, rival: str | None) -> str:
    def read(word: bytes, encoding: str) -> str:
        return word.decode(encoding, "replace")[:_LONGEST_WORD]

    words = [word for word in re.split(rb'[\s,;|"]+', data) if not word.isascii()]
    other = rival or "cp1250"
    word = next((one for one in words if read(one, page) != read(one, other)), words[0])
    also = f', and in {rival} "{read(word, rival)}"' if rival else ", which may be garbled"
    return f'in {page} it says "{read(word, page)}"{also}'
