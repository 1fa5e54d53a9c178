"""Which of an answer's rows a labelled row may pair with.

A set of given rows is an int with a bit for each, so that one operation covers them all.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate
from operator import or_

from tallyproof.model.codec import Record
from tallyproof.model.corpus import Field
from tallyproof.schema.types import type_of
from tallyproof.schema.values import Key
from tallyproof.scoring.parsed import ParsedRow
from tallyproof.scoring.rows.table import Table, goes_by_key


class Candidates(Record, frozen=True, gc=False):
    """The given rows that one labelled row may pair with. Each rank holds the one before it."""

    number: int  # of the labelled row
    right: list[int]  # for each column, the rows that have this cell right
    wholly: int
    strict: int  # with its name and its amount
    near: int
    # With partial labels, an unlabelled row may share a price by chance, so its name must be alike.
    if_alike: int

    def wrong_cells(self, partner: int, table: Table) -> tuple[str, ...]:
        cells = zip(table.columns, self.right, strict=True)
        return tuple([column.name for column, rows in cells if not rows >> partner & 1])


def find_candidates(
    table: Table, numbers: list[int], got: Sequence[ParsedRow], complete: bool
) -> Iterator[Candidates]:
    """Of those labelled rows that have any."""
    names = [column.name for column in table.columns]
    everyone, anchors = (1 << len(got)) - 1, (table.name, table.amount)
    columns = [_right_cells(table, column, numbers, got) for column in table.columns]
    for number, *right in zip(numbers, *columns, strict=True):
        row = table.rows[number]
        wholly = anchors_right = everyone
        anchored = if_alike = 0
        agreeing = []
        for name, rows in zip(names, right, strict=True):
            wholly &= rows
            is_anchor = name in anchors
            if is_anchor:
                anchors_right &= rows
            # That two rows both lack a value says little about whether they are one row.
            if row.get(name):
                agreeing.append((name, rows))
                if is_anchor and (complete or name == table.name):
                    anchored |= rows
                elif is_anchor:
                    if_alike = rows
        strict = wholly | (anchors_right & (anchored | if_alike))
        near = strict | anchored
        # Half of a row's values or more are there, and no other labelled row has one of those.
        if complete and (others := _in_half(agreeing, everyone) & ~near):
            for name, rows in agreeing:
                if others & rows and table.is_unique(number, name):
                    near |= others & rows
        if near or if_alike:
            yield Candidates(number, right, wholly, strict, near, if_alike & ~near)


def _in_half(sets: list[tuple[str, int]], everyone: int) -> int:
    """The rows that are in half of the sets or more."""
    at_least = [everyone] + [0] * ((len(sets) + 1) // 2)
    downwards = range(len(at_least) - 1, 0, -1)
    for _, rows in sets:
        for count in downwards:
            at_least[count] |= at_least[count - 1] & rows
    return at_least[-1]


def _right_cells(
    table: Table, column: Field, numbers: list[int], got: Sequence[ParsedRow]
) -> list[int]:
    """For each labelled row, the given rows that have this cell of it right."""
    name, type_, by_key = column.name, type_of(column), goes_by_key(column)
    places: dict[Key, int] = {}
    everyone, has_units = (1 << len(got)) - 1, False
    for j, given in enumerate(got):
        value = given[name]
        places[value.key] = places.get(value.key, 0) | 1 << j
        has_units = has_units or bool(value.unit)
    if tolerance := type_.tolerance(column, table.rules):
        ordered = sorted((key for key in places if isinstance(key, str)), key=Decimal)
        below = list(accumulate((places[key] for key in ordered), or_, initial=0))
    right = []
    for number in numbers:
        row = table.rows[number]
        if name not in row:  # an unlabelled cell is always right
            right.append(everyone)
            continue
        label = row[name]
        key = type_.key(label, column) if by_key and isinstance(label, str) else None
        with_unit = has_units or table.has_unit(number, column)
        near = type_.near_keys(key, with_unit) if isinstance(key, str) else ()
        found, is_sure = places.get(key, 0), True
        has_aliases = table.has_any_aliases and table.has_aliases(number, column)
        if not by_key or near is None or (near and tolerance) or has_aliases:
            found, is_sure = everyone, False
        elif isinstance(key, str):
            if tolerance:
                low = bisect_left(ordered, Decimal(key) - tolerance, key=Decimal)
                high = bisect_right(ordered, Decimal(key) + tolerance, key=Decimal)
                found = below[high] ^ below[low]
            for other in near:
                found |= places.get(other, 0)
            is_sure = not (near or has_units)
        if not is_sure:
            found = sum(
                1 << j for j in members(found) if table.is_right(number, column, got[j][name])
            )
        right.append(found)
    return right


def members(rows: int) -> Iterator[int]:
    bits, at = f"{rows:b}"[::-1], -1
    while (at := bits.find("1", at + 1)) >= 0:
        yield at
