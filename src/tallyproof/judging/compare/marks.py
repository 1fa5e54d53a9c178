"""An entry's verdicts as figures. They are arrays, since a run with rows has millions of them."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tallyproof.judging.compare.permutation import Matrix
from tallyproof.judging.pairing import FOUND, Place
from tallyproof.model.entries import INVENTED, UNLABELLED, Entry, EntryAnswer

# One for each repeat: 1 for right and 0 for wrong, or a CER, or how many rows were invented.
Marks = list[float]
Causes = dict[Place, tuple[str, ...]]
Numbers = NDArray[np.intp]
Flags = NDArray[np.bool_]
Spot = tuple[str, str, str]  # a case, a locale and a condition
K = TypeVar("K", bound=Hashable)


class Topic(NamedTuple):
    """What a mark is about, whatever the document and the row's number."""

    field: str | None = None  # None for the CER
    row: int | None = None  # 1 for any labelled row, and -1 for invented ones
    column: str | None = None


class _Flat(NamedTuple):
    """Single marks, each with the number of its answer, its topic and its row (0 for none)."""

    answer: Numbers
    topic: Numbers
    row: Numbers
    figure: Matrix


class Side:
    """One entry's marks. `places` are those that it has, in its own order."""

    def __init__(self, place_of: Numbers, figures: Matrix, every: int) -> None:
        self._place_of, self._figures = place_of, figures
        self.places = first_seen(place_of, every)
        # These are by place, of all that any entry has.
        self.repeats = np.bincount(place_of, minlength=every)
        self.means = np.bincount(place_of, figures, every) / np.maximum(self.repeats, 1)
        self.least, self.most = np.full(every, np.inf), np.full(every, -np.inf)
        np.minimum.at(self.least, place_of, figures)
        np.maximum.at(self.most, place_of, figures)

    def marks(self, places: Numbers) -> list[Marks]:
        found: dict[int, Marks] = {place: [] for place in places.tolist()}
        among = np.isin(self._place_of, places)
        own = zip(self._place_of[among].tolist(), self._figures[among].tolist(), strict=True)
        for place, figure in own:
            found[place].append(figure)
        return list(found.values())


class MarkTable:
    """The marks of some entries, side by side. Each place that any of them has gets a number.

    Without `by_cell`, a labelled row is right or wrong as a whole.
    """

    def __init__(self, sides: Sequence[Sequence[EntryAnswer]], *, by_cell: bool) -> None:
        spots: dict[Spot, int] = defaultdict(count().__next__)
        topics: dict[Topic, int] = defaultdict(count().__next__)
        flats = [_flat(answers, topics, by_cell) for answers in sides]
        spot = np.concatenate(
            [
                _array(spots[a.document, a.locale, a.condition] for a in answers)[flat.answer]
                for answers, flat in zip(sides, flats, strict=True)
            ]
        )
        topic = np.concatenate([flat.topic for flat in flats])
        row = np.concatenate([flat.row for flat in flats])
        codes = (spot * len(topics) + topic) * (row.max(initial=0) + 2) + row
        _, first, place_of = np.unique(codes, return_index=True, return_inverse=True)
        self.spots, self.topics = list(spots), list(topics)
        # By place: its number in `spots` and in `topics`.
        self.spot: Numbers = spot[first]
        self.topic: Numbers = topic[first]
        self._row: Numbers = row[first]
        own = np.split(place_of, np.cumsum([len(flat.row) for flat in flats])[:-1])
        self.sides = [
            Side(at, flat.figure, len(first)) for at, flat in zip(own, flats, strict=True)
        ]

    def named(self, places: Numbers) -> Iterator[Place]:
        parts = (numbers[places].tolist() for numbers in (self.spot, self.topic, self._row))
        for spot, topic, row in zip(*parts, strict=True):
            field, _, column = self.topics[topic]
            case, locale, condition = self.spots[spot]
            yield Place(case, locale, condition, field, row or None, 0, column)

    def among(self, fields: Collection[tuple[str, str, str | None]]) -> Flags:
        """For each place, whether its case, locale and field are among these."""
        documents = {(case, locale) for case, locale, _ in fields}
        found = self.at_spots(spot[:2] in documents for spot in self.spots)
        found[found] = [(*p[:2], p.field) in fields for p in self.named(np.flatnonzero(found))]
        return found

    def at_spots(self, flags: Iterable[bool]) -> Flags:
        """From a flag for each of `spots`, one for each place."""
        return np.fromiter(flags, np.bool_).take(self.spot)

    def at_topics(self, flags: Iterable[bool]) -> Flags:
        return np.fromiter(flags, np.bool_)[self.topic]


def numbered(keys: Iterable[K]) -> tuple[Numbers, list[K]]:
    """A number for each key, and the distinct keys in the order of their numbers."""
    numbers: dict[K, int] = defaultdict(count().__next__)
    return _array(map(numbers.__getitem__, keys)), list(numbers)


def first_seen(numbers: Numbers, every: int) -> Numbers:
    """The distinct ones, in the order in which they come. All are below `every`."""
    positions, first = np.arange(len(numbers)), np.full(every, len(numbers))
    np.minimum.at(first, numbers, positions)
    return numbers[first[numbers] == positions]  # type: ignore[no-any-return]


def _array(numbers: Iterable[int]) -> Numbers:
    return np.fromiter(numbers, np.intp)


def _flat(answers: Sequence[EntryAnswer], topics: dict[Topic, int], by_cell: bool) -> _Flat:
    """Answer by answer: the CER, the header fields and then the rows."""
    parts = (_cers(answers, topics), _fields(answers, topics), _rows(answers, topics, by_cell))
    flat = _Flat._make(map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(flat.answer, kind="stable")
    return _Flat._make(column[order] for column in flat)


def _cers(answers: Sequence[EntryAnswer], topics: dict[Topic, int]) -> _Flat:
    cers = np.array([answer.cer for answer in answers], dtype=float)  # None becomes NaN
    (own,) = np.nonzero(~np.isnan(cers))
    return _Flat(own, np.full_like(own, topics[Topic()]), np.zeros_like(own), cers[own])


def _fields(answers: Sequence[EntryAnswer], topics: dict[Topic, int]) -> _Flat:
    fields = [answer.fields for answer in answers]
    numbers, names = numbered(chain.from_iterable(fields))
    outcomes = np.fromiter(chain.from_iterable(map(dict.values, fields)), object)
    return _Flat(
        np.arange(len(fields)).repeat(_array(map(len, fields))),
        _array(topics[Topic(name)] for name in names)[numbers],
        np.zeros_like(numbers),
        (outcomes == "correct").astype(float),
    )


def _rows(answers: Sequence[EntryAnswer], topics: dict[Topic, int], by_cell: bool) -> _Flat:
    """A text has a mark for each labelled row. After a list's texts comes its invented count."""
    texts: list[tuple[int, tuple[str, int, str | None], str]] = []
    invented = []
    for number, answer in enumerate(answers):
        for field, rows in answer.rows.items():
            parts: list[tuple[str | None, str]] = [(None, rows.rstrip(INVENTED))]
            if by_cell:
                parts = [(FOUND, answer.found.get(field, "")), *answer.cells.get(field, {}).items()]
            texts += [(number, (field, 1, column), text) for column, text in parts]
            texts.append((number, (field, -1, None), INVENTED))
            invented.append(rows.count(INVENTED))
    lengths = _array(len(text) for _, _, text in texts)
    numbers, about = numbered(topic for _, topic, _ in texts)
    marks = np.frombuffer("".join(text for _, _, text in texts).encode("ascii", "replace"), "S1")
    is_count = _array(row for _, row, _ in about)[numbers].repeat(lengths) < 0
    flat = _Flat(
        _array(number for number, _, _ in texts).repeat(lengths),
        _array(topics[Topic(*topic)] for topic in about)[numbers].repeat(lengths),
        np.where(
            is_count, -1, np.arange(len(marks)) - (lengths.cumsum() - lengths - 1).repeat(lengths)
        ),
        (marks == b"1").astype(float),
    )
    flat.figure[is_count] = invented
    return _Flat._make(column[marks != UNLABELLED.encode()] for column in flat)


def causes(entry: Entry) -> Causes:
    found: Causes = {}
    for answer in entry.answers:
        for field, names in answer.causes.items():
            place = Place(answer.document, answer.locale, answer.condition, field)
            found[place] = tuple(dict.fromkeys((*found.get(place, ()), *names)))
    return found
