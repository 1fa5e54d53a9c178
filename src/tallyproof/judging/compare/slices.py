"""The parts of two runs' verdicts that are looked at one by one, and their totals per case."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallyproof.judging.compare.marks import Numbers, first_seen, numbered
from tallyproof.judging.compare.pairs import Pairs
from tallyproof.judging.compare.permutation import Matrix, Test, sign_flip
from tallyproof.judging.pairing import FOUND, Place

TINY = 1e-9
CER = "cer"
_AXES = ("all", "field", "locale", "locale and field", "condition", CER)

Key = tuple[Any, str]  # a slice's axis and name
# All places of a kind are in the same slices: the locale, condition, field, part and column.
_Kind = tuple[str, str, str | None, str | None, str | None]


class Totals(NamedTuple):
    """Per case and slice."""

    before: Matrix
    after: Matrix
    size: Matrix
    broke: Matrix
    fixed: Matrix


class Slices:
    """`pairs` must not be empty."""

    def __init__(self, pairs: Pairs) -> None:
        case_of, names = numbered(case for case, _, _ in pairs.spots)
        cases = first_seen(case_of[pairs.spot], len(names))
        renumbered = np.zeros(len(names), int)
        renumbered[cases] = np.arange(len(cases))
        case_of = renumbered[case_of][pairs.spot]
        figures = dict(_by_kind(pairs))
        locales, conditions = (len({kind[i] for kind in figures}) for i in (0, 1))
        keys = {kind: list(_keys(kind, locales, conditions)) for kind in figures}
        found = dict.fromkeys(key for own in keys.values() for key in own)
        self.keys = sorted(found, key=lambda key: _AXES.index(key[0]))
        numbers = {key: number for number, key in enumerate(self.keys)}
        self._members = {kind: [numbers[key] for key in own] for kind, own in keys.items()}

        totals = np.zeros((len(Totals._fields), len(cases), len(self.keys)))
        for kind, places in figures.items():
            before, after, own = pairs.before[places], pairs.after[places], case_of[places]
            gain = (after - before) * (1 if kind[2] else -1)
            parts = (before, after, np.ones_like(gain), gain < -TINY, gain > TINY)
            sums = np.array([np.bincount(own, part, len(cases)) for part in parts])
            totals[:, :, self._members[kind]] += sums[:, :, None]
        self.totals = Totals(*totals)
        signs = [-1 if axis == CER else 1 for axis, _ in self.keys]
        self.gains = np.round(self.totals.after - self.totals.before, 9) * signs

    @cached_property
    def test(self) -> Test:
        """For documents like these."""
        return sign_flip(self.gains)

    def of(self, place: Place) -> list[int]:
        """The numbers of the slices that a place counts in."""
        return self._members[_kind(*place[1:3], place.field, place.row, place.column)]

    def figures(self, number: int) -> tuple[float, float]:
        """A slice's mean before and after."""
        size = self.totals.size[:, number].sum()
        before, after = (float(side[:, number].sum() / size) for side in self.totals[:2])
        return before, after

    def clearest(self, p: list[float]) -> int:
        """Of the slices with the least p-value, the one that changed most."""
        least = min(p)
        tied = (number for number, value in enumerate(p) if value == least)
        return max(tied, key=lambda number: round(abs(np.subtract(*self.figures(number))), 9))

    def described(self, number: int) -> str:
        (axis, name), (before, after) = self.keys[number], self.figures(number)
        if axis == CER:
            return f"{name} CER, {before:.3f} to {after:.3f}"
        return f"{name}, {before:.1%} to {after:.1%}"


def _by_kind(pairs: Pairs) -> Iterator[tuple[_Kind, Numbers]]:
    """Each kind as it first comes, with its places."""
    setting_of, settings = numbered(spot[1:] for spot in pairs.spots)
    topics = len(pairs.topics)
    kinds = setting_of[pairs.spot] * topics + pairs.topic
    order, sizes = np.argsort(kinds, kind="stable"), np.bincount(kinds)
    ends = sizes.cumsum()
    for kind in first_seen(kinds, len(sizes)).tolist():
        places = order[ends[kind] - sizes[kind] : ends[kind]]
        yield _kind(*settings[kind // topics], *pairs.topics[kind % topics]), places


def _kind(
    locale: str, condition: str, field: str | None, row: int | None, column: str | None
) -> _Kind:
    if row is None:
        part = None
    elif row < 0:
        part = "rows not invented"
    else:
        part = {None: "rows right", FOUND: "rows found"}.get(column, "cells right")
    return locale, condition, field, part, column


def _keys(kind: _Kind, locales: int, conditions: int) -> Iterator[Key]:
    locale, condition, field, part, column = kind
    if field is None:
        yield CER, condition
        return
    name = f"{field} {part}" if part else field
    yield "field", name
    if column:
        yield "field", f"{field}.{column}"
    if locales > 1:
        yield "locale and field", f"{locale} {name}"
    if not part:  # rows never dilute the header's figures
        yield "all", "all fields" if conditions == 1 else "all fields and conditions"
        if locales > 1:
            yield "locale", locale
        if conditions > 1:
            yield "condition", condition
