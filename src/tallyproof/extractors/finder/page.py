"""A document's captions in their places, and the locale that they point to."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tallyproof.extractors.finder.captions import Caption, Glossary, captions_in
from tallyproof.locales import Profile
from tallyproof.ocr.engine import Line

_COLUMNS = {"description", "quantity", "unit_price", "tax_rate", "line_total"}
_BORROWED = 100  # ranks another profile's spellings after this one's


class Mention(NamedTuple):
    line: int
    cell: int
    caption: Caption


class Page:
    """All of a document's lines, from its first page to its last."""

    def __init__(self, lines: list[Line], glossary: Glossary, *, tolerant: bool) -> None:
        self.lines = lines
        self.glossary = glossary
        self._tolerant = tolerant
        self.mentions = [
            Mention(row, column, caption)
            for row, line in enumerate(lines)
            for column, cell in enumerate(line)
            for caption in captions_in(cell.text, glossary, tolerant)
        ]
        self.profile = _locale(
            frozenset(m.caption.phrase for m in self.mentions if m.caption.alone), glossary
        )
        self._by_key: dict[str, list[tuple[int, Mention]]] = {}
        for mention in self.mentions:
            for key, spelling in self._senses(mention.caption).items():
                self._by_key.setdefault(key, []).append((spelling, mention))
        self.table_heads = self._table_heads()

    def keys(self, mention: Mention) -> set[str]:
        return set(self._senses(mention.caption))

    def keys_in_cell(self, mention: Mention) -> set[str]:
        text = self.lines[mention.line][mention.cell].text
        captions = captions_in(text, self.glossary, self._tolerant)
        return {key for caption in captions for key in self._senses(caption)}

    def find(self, *keys: str, last_first: bool = False) -> list[Mention]:
        """The likeliest first: those that stand alone, then by key, then the printed spelling."""
        ranked = [
            (not mention.caption.alone, order, spelling, -mention.line * last_first, mention)
            for order, key in enumerate(keys)
            for spelling, mention in self._by_key.get(key, ())
            if mention.line not in self.table_heads
        ]
        return [mention for *_, mention in sorted(ranked)]

    def beside(self, mention: Mention) -> list[str]:
        """The texts after a caption on its line, up to the next cell that is a caption."""
        line = self.lines[mention.line]
        texts = [line[mention.cell].text[mention.caption.end :]]
        for cell in line[mention.cell + 1 :]:
            if self.is_caption(cell.text):
                break
            texts.append(cell.text)
        return [text for text in texts if text.strip(" .:#°º")]

    def below(self, mention: Mention) -> list[str]:
        """The text in the cell under a caption, unless that cell has a caption of its own."""
        own = self.lines[mention.line][mention.cell]
        for line in self.lines[mention.line + 1 : mention.line + 2]:
            for column, cell in enumerate(line):
                if min(cell.right, own.right) > max(cell.left, own.left):
                    taken = any(self.is_caption(c.text) for c in line[: column + 1][-2:])
                    return [] if taken else [cell.text]
        return []

    def around(self, *keys: str) -> Iterator[str]:
        """Every text that may be the value for one of these keys, the likeliest first."""
        for mention in self.find(*keys):
            yield from self.beside(mention)
            if mention.caption.alone:
                yield from self.below(mention)

    def is_caption(self, text: str) -> bool:
        found = captions_in(text, self.glossary, self._tolerant)
        return bool(found) and found[0].alone and bool(self._senses(found[0]))

    def _senses(self, caption: Caption) -> dict[str, int]:
        return _keys(caption.phrase, self.profile, self.glossary)

    def _table_heads(self) -> dict[int, list[str]]:
        """The lines that name two or more columns of a table, each with its columns in order."""
        columns: dict[int, dict[str, Mention]] = {}
        for key in _COLUMNS:
            for _, mention in self._by_key.get(key, ()):
                columns.setdefault(mention.line, {})[key] = mention
        return {
            row: sorted(named, key=lambda key: (named[key].cell, named[key].caption.start, key))
            for row, named in sorted(columns.items())
            if len(set(named.values())) > 1
            and not any(c.isdigit() for cell in self.lines[row] for c in cell.text)
        }


@lru_cache(maxsize=1024)
def _locale(phrases: frozenset[str], glossary: Glossary) -> Profile:
    """Regions of one language share most words, but differ in which of them they print."""
    votes: Counter[Profile] = Counter()
    for phrase in phrases:
        for profile, senses in glossary.meanings[phrase].items():
            votes[profile] += 2 if min(sense.spelling for sense in senses) else 3
    return max(glossary.profiles, key=votes.__getitem__)


@lru_cache(maxsize=8192)
def _keys(phrase: str, profile: Profile, glossary: Glossary) -> dict[str, int]:
    """What a phrase means here: in this profile, or else in its language, or else in English."""
    senses = glossary.meanings[phrase]
    if profile in senses:
        return dict(senses[profile])
    kin = [other for other in senses if other.language == profile.language]
    english = [other for other in senses if other.language == "en"]
    return {key: _BORROWED + rank for other in (kin or english)[:1] for key, rank in senses[other]}
