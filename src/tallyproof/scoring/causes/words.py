"""Rules that compare spellings: of ids, currencies and text, and last of all of digits."""

import re

from rapidfuzz.distance import OSA, Levenshtein

from tallyproof.locales import currency_signs, fold, read_currency, simplify
from tallyproof.scoring.causes.context import Miss, ymd
from tallyproof.scoring.causes.table import Fit, Stage

_PART = re.compile(r"[^\W_]+")
_NO_DIGIT = re.compile("[^0-9]")
_LOOK_ALIKES = str.maketrans("oil", "011")
_LEADING_ZEROS = re.compile("(?<![0-9])0+(?=[0-9])")
_ALIKE = 0.75
_MOST_EDITS = 250  # are still a few, however long the text
_TELLING_LENGTH = 3
# Thai, Lao, Khmer, Japanese and Chinese put no space between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")

WORDS = Stage[Miss[str]]()
# Its extra characters would fit other rules by chance, so it is tried alone.
DOUBLED = Stage[Miss[str]]()
# A near miss fits almost anything, so these are tried last.
EDITS = Stage[Miss[str]]()


@DOUBLED.cause("text_doubled", "text that is drawn twice was read twice")
def _text_doubled(miss: Miss[str]) -> Fit:
    if len(miss.got) <= len(miss.expected.rstrip("0.")):
        return False
    for text in {miss.printed or miss.expected, miss.expected}:
        # An amount comes back as a number, without its sign's letters and its outer zeros.
        kept = str.isdigit if miss.type.is_number else str.isalnum
        once = "".join(filter(kept, simplify(text)))
        if _TELLING_LENGTH <= len(once.strip("0")) <= len(miss.got) // 2:
            got = "".join(filter(str.isalnum, simplify(miss.got))).strip("0")
            twice = (once * 2, "".join(letter * 2 for letter in once))
            if got in (one.strip("0") for one in twice):
                return True
    return False


@WORDS.cause("id_mangled", "the id was treated as a number, cut, or run into its caption")
def _id_mangled(miss: Miss[str]) -> Fit:
    if not miss.type.is_code:
        return False
    expected, got = (_PART.findall(fold(text)) for text in (miss.expected, miss.got))
    one, other = "".join(expected), "".join(got)
    if not one or not other:
        return False
    if one == other:
        return "punctuation or case"
    if _bare(expected) == _bare(got) or one.lstrip("0") == other.lstrip("0"):
        return "leading zeros"
    if one.translate(_LOOK_ALIKES) == other.translate(_LOOK_ALIKES):
        return "O and 0, or I and 1"
    if other.endswith(one) and not other.removesuffix(one)[-1].isdigit():
        return "with its caption"
    if one.isdigit() and miss.got == f"{one.lstrip('0')}.0":
        return "as a float"
    if got[: len(expected)] == expected:
        return "with the text after it"
    if got == expected[::-1]:
        return "its parts reversed"
    digits = "".join(filter(str.isdigit, one))
    is_part = f" {' '.join(got)} " in f" {' '.join(expected)} "
    return (is_part or other.lstrip("0") == digits.lstrip("0")) and "only a part"


def _bare(parts: list[str]) -> str:
    return "".join(_LEADING_ZEROS.sub("", part) for part in parts)


@WORDS.cause("currency_wrong", "another currency was named")
def _currency_wrong(miss: Miss[str]) -> Fit:
    code = read_currency(miss.got) if miss.field.role == "currency" else None
    if code is None:
        return False
    if set(currency_signs(code)) & set(currency_signs(miss.expected)):
        return "it shares the sign"
    profile = miss.page.profile
    return "the locale's own" if profile and profile.currency == code else True


@WORDS.cause("separator_as_digit", "a date's separators were read as 1 or 7")
def _separator_as_digit(miss: Miss[str]) -> Fit:
    if not miss.type.is_day or miss.printed is None or ymd(miss.got):
        return False
    runs = re.findall("[0-9]+", simplify(miss.printed))
    got = _NO_DIGIT.sub("", miss.got)
    longer = len(got) > sum(map(len, runs))
    return longer and bool(re.fullmatch("[17]?".join([*runs, ""]), got))


@EDITS.cause("digit_edit", "one digit was changed, added, dropped or transposed")
def _digit_edit(miss: Miss[str]) -> Fit:
    if miss.type.is_prose or not _is_one_edit_away(miss):
        return False
    expected, got = _NO_DIGIT.sub("", miss.expected), _NO_DIGIT.sub("", miss.got)
    # Any figure of one digit is a slip away from any other.
    return expected != got and len(expected.strip("0") if miss.type.is_number else expected) > 1


def _is_one_edit_away(miss: Miss[str]) -> bool:
    return OSA.distance(miss.expected, miss.got, score_cutoff=1) == 1


@EDITS.cause("text_cut", "the text stops early or runs on")
def _text_cut(miss: Miss[str]) -> Fit:
    if not miss.type.is_prose or miss.field.role == "currency":
        return False
    shorter, longer = sorted((_words(miss.expected), _words(miss.got)), key=len)
    return len(shorter) < len(longer) and f" {' '.join(shorter)} " in f" {' '.join(longer)} "


def _words(text: str) -> list[str]:
    return (text.lower() if text.isascii() else _UNSPACED.sub(r" \g<0> ", fold(text))).split()


@EDITS.cause("misspelt", "a few characters of the text differ")
def _misspelt(miss: Miss[str]) -> Fit:
    if not miss.type.is_prose:
        return miss.type.is_code and _is_one_edit_away(miss) and not _digit_edit(miss)
    one, other = fold(miss.expected), fold(miss.got)
    most = int(max(len(one), len(other)) * (1 - _ALIKE))
    # OSA counts a transposition once, but only Levenshtein's distance can stop at a limit.
    if most > _MOST_EDITS:
        return Levenshtein.distance(one, other, score_cutoff=_MOST_EDITS) <= _MOST_EDITS
    return OSA.distance(one, other) <= most
