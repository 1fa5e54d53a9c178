"""A table's rows grouped by document, and a group as header fields and a list of line items."""

import re
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from tallyproof.corpus.readers.context import Context
from tallyproof.corpus.readers.row_columns import list_of
from tallyproof.corpus.readers.tables import Row, Table
from tallyproof.errors import DataError
from tallyproof.labels import Unreadable
from tallyproof.labels.notes import is_about_labelling
from tallyproof.locales import read_amount
from tallyproof.schema.keys import field_key
from tallyproof.schema.values import as_text

_SUM_CAPTIONS = re.compile(
    r"(?i)(?:(?:grand|sub|sous|net|invoice)\W?)?(?:total[es]?|totaal|sum)\b|\w*summe\b|gesamt\w*"
)


def group_rows(table: Table, key: str, identify: Callable[[str], str]) -> list[list[Row]]:
    """By the column `key`. A row that leaves it blank goes on with the document above."""
    groups: dict[str, list[Row]] = {}
    current: list[Row] = []
    for row in table.rows:
        cell = row.values[key]
        if isinstance(cell, Unreadable):
            raise DataError(f'{row.where}: "{cell.shown}" {cell.reason}')
        if name := as_text(cell):
            current = groups.setdefault(identify(name), [])
        elif not current:
            raise names_nothing(row)
        current.append(row)
    return list(groups.values())


def names_nothing(row: Row) -> DataError:
    return DataError(f"{row.where} names no file. Name one, or remove the row.")


def names_a_sum(text: str) -> bool:
    return bool(_SUM_CAPTIONS.fullmatch(field_key(text)))


def check_blank_keys(groups: Sequence[Sequence[Row]], key: str, columns: Collection[str]) -> None:
    """A row of sums, or one whose file was forgotten, is not an item of the document above."""
    below = [pair for group in groups for pair in pairwise(group)]
    repeats_keys = any(row.values[key] != "" for _, row in below)
    for above, row in below:
        if row.values[key] != "":
            continue
        texts = [name for name in columns if _is_wording(above.values[name])]
        is_sum = any(names_a_sum(as_text(cell)) for cell in row.values.values())
        lacks_wording = texts and all(row.values[name] == "" for name in texts)
        if repeats_keys or is_sum or lacks_wording or row.number > above.number + 1:
            raise names_nothing(row)


def check_sum_rows(group: Sequence[Row], columns: Sequence[str]) -> None:
    """As an item, a sum would fail every extractor that is right. An item may have its name."""
    captions = [
        next(filter(_SUM_CAPTIONS.match, (as_text(row.values[name]) for name in columns)), None)
        for row in group
    ]
    if not any(captions[1:]):
        return
    sums = dict.fromkeys(columns, Decimal(0))
    for above, (row, caption) in enumerate(zip(group, captions, strict=True)):
        figures = {n: one for n in columns if (one := read_amount(as_text(row.values[n])))}
        last = next(reversed(figures), None)
        # Two items may well cost the same.
        is_sparse = any(row.values[n] == "" != group[0].values[n] for n in columns)
        if caption and last and figures[last] == sums[last] and (above > 1 or is_sparse):
            raise DataError(
                f'{row.where}: "{caption}" is the sum of the rows above, and no line item. '
                "Remove the row. To score a total, give it a column."
            )
        sums |= {name: sums[name] + figure for name, figure in figures.items()}


def _is_wording(cell: Any) -> bool:
    return isinstance(cell, str) and sum(map(str.isalpha, cell)) > sum(map(str.isdigit, cell))


def header_values(group: Sequence[Row], names: Sequence[str], table: Table) -> dict[str, Any]:
    """Each may stand on every row of its document, or on one."""
    if len(group) == 1:
        return {name: group[0].values[name] for name in names}
    values = {}
    for name in names:
        first, *others = [row for row in group if row.values[name] != ""] or group
        values[name] = first.values[name]
        odd = next((row for row in others if row.values[name] != values[name]), None)
        if odd and not is_about_labelling(name):
            raise DataError(
                f'{odd.where}, column "{table.headers[name]}": "{as_text(odd.values[name])}" '
                f'differs from "{as_text(values[name])}" in row {first.number}, which is the same '
                f'document. Correct one, or rename the column "items.{name}" if it belongs to '
                "each line item."
            )
    return values


def item_lists(
    group: Sequence[Row], columns: Sequence[str], default: str, context: Context
) -> dict[str, list[dict[str, Any]]]:
    """By the list's name, which is `default` unless a column's name starts with another."""
    own = {name: list_of(name, context.declared) for name in columns}
    default = next(filter(None, own.values()), default)
    lists: dict[str, list[dict[str, Any]]] = {}
    for row in group:
        items: dict[str, dict[str, Any]] = {}
        for name, parent in own.items():
            column = name.partition(".")[2] if parent else name
            items.setdefault(parent or default, {})[column] = row.values[name]
        for parent, item in items.items():
            if any(value != "" for value in item.values()):
                lists.setdefault(parent, []).append(item)
    return lists
