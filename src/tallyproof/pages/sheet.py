"""One document that has been read: which of a value's places is meant, and whether it has none."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from statistics import fmean
from typing import Any

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from tallyproof.locales import CAPTION_KEYS, fold, get_profile, profile_tags, simplify
from tallyproof.locales.profile import FIELD_CAPTIONS
from tallyproof.model.corpus import Field, with_role
from tallyproof.model.pages import Place, overlap
from tallyproof.pages.finding import Finder
from tallyproof.schema.names import usual_meaning
from tallyproof.schema.types import type_of

_ROW_LINES = 3  # that one row may take
# OCR has read a page well if it has so many words, this sure of them, and few in doubt.
_WORDS, _SURE, _DOUBT, _FEW = 5, 0.95, 0.8, 0.05
_ALIKE = 80  # of 100
_NOT_A_LETTER = re.compile(r"[\W\d_]+")
_FIGURE = re.compile(r"\d(?:[.,/:' -]{0,2}\d)*")


class Sheet:
    def __init__(self, finder: Finder) -> None:
        self.finder = finder
        self.pages = finder.pages
        self._known: dict[tuple[str, str], list[Place]] = {}

    def places(self, value: object, field: Field) -> list[Place]:
        """The likeliest first: one whose caption names the field, else in reading order."""
        if not isinstance(value, str) or field.has_rows or type_of(field).holds_values:
            return []
        key = (value, field.name + field.type)
        if key not in self._known:
            found = self.finder.find(value, field)
            self._known[key] = sorted(found, key=lambda p: _rank(p, field)) if found[1:] else found
        return self._known[key]

    def elsewhere(self, answer: object, label: str | None, field: Field) -> list[Place]:
        """An answer's places, unless it may be another reading of the print of its label."""
        places = self.places(answer, field)
        return [] if self.share_print(answer, label, field) else places

    def share_print(self, answer: object, label: str | None, field: Field) -> bool:
        own = self.places(label, field)
        return any(overlap(one, other) for one in self.places(answer, field) for other in own)

    def cells(self, rows: Sequence[Mapping[str, Any]], field: Field) -> dict[str, Place]:
        """By roles such as "items.3.quantity". A row is known by its name, or else its amount."""
        columns = {column.name: column for column in field.columns}
        keys = [with_role(field.columns, "name"), with_role(field.columns, "amount"), *columns]
        seen: Counter[tuple[str, str]] = Counter()
        placed = {}
        for number, row in enumerate(rows):
            found = {name: self.places(row.get(name), column) for name, column in columns.items()}
            if not (key := next((key for key in keys if key and found[key]), None)):
                continue
            anchors = sorted(found[key], key=lambda place: (place.page, place.line))
            anchor = anchors[min(seen[key, row[key]], len(anchors) - 1)]
            seen[key, row[key]] += 1
            for name, places in found.items():
                if near := _in_row(places, anchor, rightmost=columns[name].role == "amount"):
                    placed[f"{field.name}.{number}.{name}"] = near
        return placed

    @cached_property
    def is_read_well(self) -> bool:
        """Whether the words are likely all that the pages show."""
        return self.is_read and all(self._is_sure(index) for index in range(len(self.pages)))

    @cached_property
    def is_read(self) -> bool:
        """False if it is blank, or OCR made little or nothing of a page that is not."""
        scans = ([word.confidence for word in p.words] for p in self.pages if p.source != "text")
        return (
            any(page.lines for page in self.pages)
            and all(page.source != "unread" for page in self.pages)
            and all(len(sure) >= _WORDS and fmean(sure) >= _DOUBT for sure in scans if sure)
        )

    def _is_sure(self, index: int) -> bool:
        page = self.pages[index]
        if page.source != "ocr":
            return page.source == "text"
        sure = [word.confidence for word in page.words]
        if len(sure) < _WORDS:  # beside others, it may be a blank back
            return not sure and len(self.pages) > 1
        return fmean(sure) >= _SURE and sum(one < _DOUBT for one in sure) <= _FEW * len(sure)

    def lacks(self, value: str, field: Field, label: str | None = None) -> bool:
        """Whether it surely stands nowhere: nor as the same digits, nor as OCR may have misread it.

        A label that does stand there shows that the page was read, and is no such misreading.
        """
        if not self.is_read_well or self.places(value, field):
            return False
        if label is not None and not self.places(label, field):
            return False
        slips = int(any(page.source == "ocr" for page in self.pages))
        kind = type_of(field)
        if not (kind.is_number or kind.is_day):
            text = _bare(" ".join(page.text for page in self.pages))
            text = text.replace(_bare(label), " ") if label else text
            return fuzz.partial_ratio(_bare(value), text) < (_ALIKE if slips else 100)
        figures = self._figures - set(_digits(label or "", kind.is_day))
        return not any(
            OSA.distance(digits, figure, score_cutoff=1) <= (slips if len(digits) > 3 else 0)
            for digits in _digits(value, kind.is_day)
            for figure in figures
        )

    @cached_property
    def _figures(self) -> set[str]:
        """The digits of each word, and of each run of figures."""
        texts = (simplify(page.text) for page in self.pages)
        runs = (run for text in texts for run in (*text.split(), *_FIGURE.findall(text)))
        return {re.sub(r"\D", "", run).lstrip("0") for run in runs} - {""}


def _digits(value: str, is_day: bool) -> Iterator[str]:
    """As a page may print them."""
    if is_day and (iso := re.match(r"(\d\d)(\d\d)-(\d\d)-(\d\d)", value)):
        century, short, month, day = iso.groups()
        for year in (century + short, short):
            orders = (day + month + year, month + day + year, year + month + day)
            yield from (digits.lstrip("0") for digits in orders)
    else:
        units, _, cents = value.partition(".")
        yield re.sub(r"\D", "", units + cents.rstrip("0").ljust(2, "0")).lstrip("0")


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(simplify(text)))


def _in_row(places: list[Place], anchor: Place, rightmost: bool) -> Place | None:
    near = [p for p in places if p.page == anchor.page and -1 <= p.line - anchor.line < _ROW_LINES]
    side = -1 if rightmost else 1
    return min(
        near,
        key=lambda p: (p.line < anchor.line, p.line, side * p.box[0]),
        default=None,
    )


def _rank(place: Place, field: Field) -> tuple[bool, bool, bool]:
    caption, names = _phrase(place.caption), _phrases(field.name, field.role)
    is_bare = type_of(field).is_money and place.text.isdigit()
    return is_bare, caption not in names, not any(name in caption for name in names)


@cache
def _phrases(name: str, role: str | None) -> frozenset[str]:
    """What pages call a field, in any language."""
    meaning = role or usual_meaning(name) or name
    keys = [key for key in FIELD_CAPTIONS.get(meaning, (meaning,)) if key in CAPTION_KEYS]
    profiles = map(get_profile, profile_tags() if keys else ())
    spellings = (text for profile in profiles for key in keys for text in profile.captions[key])
    return frozenset(filter(None, map(_phrase, [name, *spellings])))


def _phrase(caption: str) -> str:
    return _NOT_A_LETTER.sub("", fold(caption))
