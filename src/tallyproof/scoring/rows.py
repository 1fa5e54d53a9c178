"""Pairing labelled rows with an answer's rows. Order does not matter; duplicates and signs do."""

from collections.abc import Sequence
from typing import cast

from tallyproof.model.corpus import ALIASES, Field, Row, playing
from tallyproof.model.verdicts import RowOutcome, RowPair
from tallyproof.scoring.parsed import ParsedRow, row_order
from tallyproof.scoring.row_keys import GotKeys, LabelKeys, Table
from tallyproof.scoring.values import Rules, label_key, tolerance_of


def pair_rows(
    labelled: Sequence[Row], got: Sequence[ParsedRow], field: Field, rules: Rules, *, complete: bool
) -> tuple[RowPair, ...]:
    """One pair per labelled row, in their order, then the answer's rows that were left over."""
    columns = [c for c in field.columns if any(c.name in row for row in labelled)]
    table = Table(
        tolerances={column.name: tolerance_of(column, rules) for column in columns},
        name=playing(tuple(columns), "name"),
        amount=playing(tuple(columns), "amount"),
    )
    wanted = [_label_keys(row, columns, table) for row in labelled]
    keys = [{name: row[name].key for name in table.tolerances} for row in got]

    partner = _pair_equal(wanted, keys, table)
    equal = set(partner)
    taken = set(partner.values())
    open_labels = [i for i in range(len(wanted)) if i not in partner]
    spare = sorted((j for j in range(len(got)) if j not in taken), key=lambda j: row_order(got[j]))
    if open_labels and spare:
        from tallyproof.scoring.assignment import best_pairs  # loads numpy

        solved = best_pairs(
            [wanted[i] for i in open_labels], [keys[j] for j in spare], table, complete=complete
        )
        partner.update((open_labels[i], spare[j]) for i, j in solved)
        taken = set(partner.values())

    pairs = []
    for i, row in enumerate(labelled):
        cells = _without_aliases(row)
        if i not in partner:
            pairs.append(RowPair("missing", cells, None))
            continue
        wrong = () if i in equal else table.wrong_cells(wanted[i], keys[partner[i]])
        pairs.append(RowPair(_outcome(wrong, table), cells, _shown(got[partner[i]]), wrong))
    leftover: RowOutcome = "invented" if complete else "extra"
    pairs.extend(RowPair(leftover, None, _shown(got[j])) for j in spare if j not in taken)
    return tuple(pairs)


def _without_aliases(row: Row) -> dict[str, str | None]:
    if isinstance(row.get(ALIASES), list):
        row = {name: cell for name, cell in row.items() if name != ALIASES}
    return cast("dict[str, str | None]", row)


def _label_keys(row: Row, columns: list[Field], table: Table) -> LabelKeys:
    labels = _without_aliases(row)
    cells = {c.name: label_key(labels[c.name], c) for c in columns if c.name in labels}
    if labels is row or table.name not in cells:
        return LabelKeys(cells, ())
    name = next(column for column in columns if column.name == table.name)
    return LabelKeys(cells, tuple(label_key(alias, name) for alias in row[ALIASES] or ()))


def _pair_equal(wanted: list[LabelKeys], got: list[GotKeys], table: Table) -> dict[int, int]:
    """Pair wholly equal rows by hash, where that cannot cost another row its partner.

    It could if equality were not transitive: with a tolerance, an alias or an unlabelled cell.
    """
    if any(table.tolerances.values()):
        return {}
    waiting: dict[tuple[object, ...], list[int]] = {}
    for j, keys in enumerate(got):
        waiting.setdefault(tuple(keys.values()), []).append(j)
    width = len(table.tolerances)
    return {
        i: twins.pop()
        for i, row in enumerate(wanted)
        if len(row.cells) == width
        and not row.aliases
        and (twins := waiting.get(tuple(row.cells.values())))
    }


def _outcome(wrong: tuple[str, ...], table: Table) -> RowOutcome:
    if table.amount in wrong:
        return "wrong_amount"
    if table.name in wrong:
        return "wrong_name"
    return "wrong_cell" if wrong else "correct"


def _shown(row: ParsedRow) -> dict[str, str | None]:
    return {
        name: value.read if value.read is not None or value.given is None else str(value.given)
        for name, value in row.items()
    }
