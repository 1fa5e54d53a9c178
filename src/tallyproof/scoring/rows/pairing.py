"""Pairing labelled rows with an answer's rows. Order does not matter; duplicates and signs do."""

from collections.abc import Mapping, Sequence
from typing import Any

from tallyproof.model.corpus import ALIASES, Detail, Field, Label, Row
from tallyproof.model.verdicts import RowOutcome, RowPair
from tallyproof.schema.types import type_of
from tallyproof.schema.values import Key, Rules
from tallyproof.scoring.parsed import ParsedRow, row_order, shown_row
from tallyproof.scoring.rows.candidates import find_candidates
from tallyproof.scoring.rows.table import Table, goes_by_key


def pair_rows(
    labelled: Sequence[Row],
    got: Sequence[ParsedRow],
    field: Field,
    rules: Rules,
    details: Mapping[str, Detail],
    path: str,
    *,
    complete: bool,
) -> tuple[RowPair, ...]:
    """One pair per labelled row, in their order, then the answer's rows that were left over."""

    def rows_are_right(
        inner: Sequence[Row], given: Sequence[ParsedRow], column: Field, at: str
    ) -> bool:
        pairs = pair_rows(inner, given, column, rules, details, at, complete=complete or not inner)
        return all(pair.is_right for pair in pairs)

    table = Table(labelled, field, rules, details, path, rows_are_right)
    equal = _pair_equal(table, got)
    taken = set(equal.values())
    spare = [row for j, row in enumerate(got) if j not in taken]
    open_labels = [i for i in range(len(labelled)) if i not in equal]
    others = _pair_others(table, open_labels, spare, complete) if open_labels and spare else {}

    is_flat = not table.has_any_aliases and not any(
        column.has_rows or type_of(column).holds_values for column in table.columns
    )
    pairs = []
    for i, row in enumerate(labelled):
        shown: dict[str, Any] = row if is_flat else _shown(row)
        if i in equal:
            pairs.append(RowPair("correct", shown, shown_row(got[equal[i]])))
        elif i in others:
            j, wrong = others[i]
            pairs.append(RowPair(_outcome(wrong, table), shown, shown_row(spare[j]), wrong))
        else:
            pairs.append(RowPair("missing", shown, None))
    if len(others) < len(spare):
        taken = {j for j, _ in others.values()}
        left = sorted((row for j, row in enumerate(spare) if j not in taken), key=row_order)
        pairs += (RowPair("invented" if complete else "extra", None, shown_row(r)) for r in left)
    return tuple(pairs)


def spelt_label(label: Label) -> str | None:
    """A list of values or rows as one text."""
    if not isinstance(label, list):
        return label
    parts = (
        " ".join(filter(None, _shown(p).values())) if isinstance(p, dict) else p for p in label
    )
    return "; ".join(parts) or None


def _shown(row: Row) -> dict[str, str | None]:
    return {name: spelt_label(cell) for name, cell in row.items() if name != ALIASES}


def _pair_equal(table: Table, got: Sequence[ParsedRow]) -> dict[int, int]:
    """Pair wholly equal rows by hash, where that cannot cost another row its partner.

    It could if equality were not transitive: with a tolerance, an alias or an unlabelled cell.
    """
    columns = table.columns
    for column in columns:
        if not goes_by_key(column) or type_of(column).tolerance(column, table.rules):
            return {}
    names = {column.name for column in columns}
    whole: dict[int, Any] = {i: row for i, row in enumerate(table.rows) if row.keys() == names}
    if table.has_any_aliases:
        whole = {
            i: row for i, row in whole.items() if not any(table.has_aliases(i, c) for c in columns)
        }
    label_columns, got_columns = [], []
    for column in columns:
        name, key = column.name, type_of(column).key
        label_columns.append([(cell := row[name]) and key(cell, column) for row in whole.values()])
        got_columns.append([row[name].key for row in got])
    with_units = {j for j, row in enumerate(got) for value in row.values() if value.unit}
    waiting: dict[tuple[Key, ...], list[int]] = {}
    for j, keys in enumerate(zip(*got_columns, strict=True)):
        waiting.setdefault(keys, []).append(j)
    partner = {}
    for i, keys in zip(whole, zip(*label_columns, strict=True), strict=False):
        if twins := waiting.get(keys):
            j = twins[-1]
            if j not in with_units or all(table.is_right(i, c, got[j][c.name]) for c in columns):
                partner[i] = twins.pop()
    return partner


def _pair_others(
    table: Table, numbers: list[int], got: list[ParsedRow], complete: bool
) -> dict[int, tuple[int, tuple[str, ...]]]:
    """By a labelled row's number, its partner's place in `got` and the cells that are wrong."""
    candidates = list(find_candidates(table, numbers, got, complete))
    sought = disputed = 0
    for one in candidates:
        disputed |= sought & (one.near | one.if_alike)
        sought |= one.near | one.if_alike
    pairs, rivals = [], []
    for one in candidates:
        if one.near.bit_count() == 1 and not (one.near & disputed or one.if_alike):
            pairs.append((one, one.near.bit_length() - 1))
        else:
            rivals.append(one)
    if rivals:
        from tallyproof.scoring.rows.assignment import best_pairs  # loads numpy

        pairs += best_pairs(table, rivals, got)
    return {one.number: (j, one.wrong_cells(j, table)) for one, j in pairs}


def _outcome(wrong: tuple[str, ...], table: Table) -> RowOutcome:
    if table.amount in wrong:
        return "wrong_amount"
    return "wrong_name" if table.name in wrong else "wrong_cell" if wrong else "correct"
