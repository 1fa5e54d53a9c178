"""Which captions a piece of text holds, in the words of any profile."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tallyproof.locales import Profile, fold, get_profile, profile_tags, read_currency

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u9fff#]|[^\s\d\u3040-\u9fff!-@\[-`{-~×▲△−–—’“”£¥€₹₺₩₪]+")
_DIGIT = re.compile(r"\d")
_VALUE = re.compile(r"[\d:]|\b[A-Z]+[-/]?\d")  # where one starts: "INV-12" is no word
_MIN_LIKENESS = 0.8

_Word = tuple[str, int, int]  # folded, with its start and end


class Caption(NamedTuple):
    phrase: str  # its letters, folded
    start: int
    end: int
    # Nothing comes before it in its cell, and no further words after it: it is not just a word
    # of a name or a sentence.
    alone: bool


class Meaning(NamedTuple):
    key: str
    spelling: int  # 0 for the one that the profile prints


class Glossary:
    """The captions of the shipped profiles, and of a corpus's `own`."""

    def __init__(self, own: tuple[Profile, ...]) -> None:
        self.own = own
        # Of profiles that fit a page equally well, the first is taken.
        self.profiles = (*own, *map(get_profile, profile_tags()))
        self.meanings: dict[str, dict[Profile, list[Meaning]]] = {}
        for profile in self.profiles:
            for key, spellings in profile.captions.items():
                for rank, spelling in enumerate(spellings):
                    phrase = "".join(word for word, _, _ in _words(spelling))
                    senses = self.meanings.setdefault(phrase, {}).setdefault(profile, [])
                    senses.append(Meaning(key, rank))
        self.beginnings = frozenset(
            phrase[:end] for phrase in self.meanings for end in range(1, len(phrase) + 1)
        )


glossary_with = lru_cache(maxsize=8)(Glossary)


@lru_cache(maxsize=8192)
def captions_in(text: str, glossary: Glossary, tolerant: bool) -> tuple[Caption, ...]:
    """From left to right, each as long as it can be. `tolerant` allows for misread letters."""
    words = _words(text)
    found = list(_exact(text, words, glossary))
    if tolerant and not (found and found[0].alone) and (near := _nearest(text, words, glossary)):
        return near, *(caption for caption in found if caption.start >= near.end)
    return tuple(found)


def _words(text: str) -> list[_Word]:
    return [(_fold(word[0]), *word.span()) for word in _WORD.finditer(text)]


@lru_cache(maxsize=8192)
def _fold(word: str) -> str:
    """N°, Nº and No are one word."""
    return fold(word.replace("°", "o"))


def _exact(text: str, words: list[_Word], glossary: Glossary) -> Iterator[Caption]:
    taken = 0
    for first, (_, start, _) in enumerate(words):
        if start < taken:
            continue
        phrase, longest = "", None
        for word, _, end in words[first:]:
            phrase += word
            if phrase not in glossary.beginnings or _DIGIT.search(text, start, end):
                break
            if phrase in glossary.meanings:
                longest = phrase, end
        if longest:
            phrase, taken = longest
            yield Caption(phrase, start, taken, first == 0 and _ends_caption(text[taken:]))


def _ends_caption(rest: str) -> bool:
    """After a caption come a colon, figures or a currency's sign, but no words."""
    lead = _VALUE.split(rest, maxsplit=1)[0]
    return all(word == "#" or read_currency(word) for word in _WORD.findall(lead))


def _nearest(text: str, words: list[_Word], glossary: Glossary) -> Caption | None:
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    value = _VALUE.search(text)
    head = [word for word in words if not value or word[2] <= value.start()]
    phrase = "".join(word for word, _, _ in head)
    # A wrong character in four is a smaller slip where each is a whole word.
    likeness = 0.75 if len(phrase) == len(head) else _MIN_LIKENESS
    best = process.extractOne(
        phrase,
        glossary.meanings.keys(),
        scorer=Levenshtein.normalized_similarity,
        score_cutoff=likeness,
    )
    return Caption(best[0], head[0][1], head[-1][2], True) if head and best else None
