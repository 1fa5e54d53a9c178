"""A table with a row for each field: one column names the field, and another has its value."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tallyproof.corpus.readers.context import Declared
from tallyproof.corpus.readers.file_column import SAMPLE_ROWS
from tallyproof.corpus.readers.line_items import header_values
from tallyproof.corpus.readers.raw_case import CASE_SETTINGS
from tallyproof.corpus.readers.tables import Row, Table
from tallyproof.errors import DataError
from tallyproof.labels import RawLabels
from tallyproof.labels.notes import is_about_labelling
from tallyproof.schema.keys import field_key, snake_name
from tallyproof.schema.names import usual_meaning, usual_roles
from tallyproof.schema.values import as_text
from tallyproof.schema.vocabulary import words

# As `field_key` spells them. The second kind may also be a field of a document.
_FIELD_TITLES = words("field fieldname fieldkey feld feldname champ campo veld")
_LIKE_FIELD_TITLES = words("key attribute property entity entitytype variable parameter")
_VALUE_TITLES = words("""
    value fieldvalue wert valeur valor valore waarde expected expectedvalue groundtruth truth label
    text content answer prediction predicted predictedvalue extractedvalue
""")
_OF_THE_VALUE = words("confidence page bbox box")
_CELL_OF_A_ROW = re.compile(r"(?P<list>[^.\[]+)(?:\[(\d{1,9})\]|\.(\d{1,9}))\.(?P<column>.+)")
_NUMBER_ROWS = "A line item's field has its row's number, as in \"items.1.amount\"."


class FieldRows(NamedTuple):
    table: Table
    field: str  # the columns' names
    value: str

    def labels(self, group: Sequence[Row]) -> RawLabels:
        """Of one document's rows."""
        own = [name for name in self.table.headers if field_key(name) in CASE_SETTINGS]
        values, titles = header_values(group, own, self.table), {}
        lists: dict[str, dict[int, dict[str, Any]]] = {}
        for title, cell in self._cells(group):
            if item := _CELL_OF_A_ROW.fullmatch(title):
                rows = lists.setdefault(snake_name(item["list"]), {})
                rows.setdefault(int(item[2] or item[3]), {})[snake_name(item["column"])] = cell
            else:
                values[snake_name(title)], titles[snake_name(title)] = cell, title
        for name, rows in lists.items():
            if name in values:
                raise DataError(f'{group[0].where}: "{name}" is both a field and a list.')
            values[name] = [rows[number] for number in sorted(rows)]
        where = f"{self.table.where}, from row {group[0].number}"
        return RawLabels(values, where, headers=titles)

    def _cells(self, group: Sequence[Row]) -> list[tuple[str, Any]]:
        first: dict[str, Row] = {}
        for row in group:
            title, cell = as_text(row.values[self.field]), row.values[self.value]
            if not snake_name(title):
                if cell != "":
                    raise DataError(f"{row.where} names no field. Name one, or remove the row.")
            elif (other := first.setdefault(field_key(title), row)).values[self.value] != cell:
                raise DataError(
                    f'{row.where}: "{title}" has another value in row {other.number}, which is '
                    f"the same document. Keep one. {_NUMBER_ROWS}"
                )
        return [(as_text(r.values[self.field]), r.values[self.value]) for r in first.values()]


def as_field_rows(table: Table, key: str, declared: Declared) -> FieldRows | None:
    """None for any other table, and a refusal for one that may be such. `key` names documents."""
    names = [
        name
        for name in table.headers
        if name != key and field_key(name) not in (*CASE_SETTINGS, *_OF_THE_VALUE)
        if not is_about_labelling(name)
    ]
    if len(names) < 2 or any("." in name for name in names):
        return None
    # With one row for each document, a "category" of "Store" or "Tax" is just a value.
    repeats = _repeats(table, key)
    for field in names:
        others = [name for name in names if name != field]
        values = [name for name in others if field_key(name) in _VALUE_TITLES]
        is_titled = bool(values) and (
            field_key(field) in _FIELD_TITLES
            or (field_key(field) in _LIKE_FIELD_TITLES and others == values and repeats)
        )
        may_be = repeats and (values or len(others) == 1)
        known = _field_names(table, field, declared) if may_be else []
        if not (is_titled or known):
            continue
        # "Subtotal" and "Tax" are rows of some tables of amounts too, but "Date" is not.
        of_amounts = all(usual_roles(name, False) for name in known) or (
            not values and usual_roles(others[0], True)
        )
        if of_amounts and not is_titled:
            raise DataError(
                f'{table.where}: the column "{table.headers[field]}" may name a field in each row, '
                'or a line item. For fields, title it "field" and their values "value". For line '
                'items, start the titles with "items.".'
            )
        if len(others) > 1:
            titles = ", ".join(f'"{table.headers[name]}"' for name in others)
            raise DataError(
                f"{table.where} has a row for each field, and more than one column that may hold "
                f"its value: {titles}. Keep one. {_NUMBER_ROWS}"
            )
        return FieldRows(table, field, others[0])
    return None


def _repeats(table: Table, key: str) -> bool:
    documents = [as_text(row.values[key]) for row in table.rows]
    return "" in documents or len(set(documents)) < len(documents)


def _field_names(table: Table, column: str, declared: Declared) -> list[str]:
    """A column's cells that are the names of fields, if several are and most."""
    cells = {as_text(row.values[column]) for row in table.rows[:SAMPLE_ROWS]} - {""}
    known = [
        cell
        for cell in cells
        if field_key(cell) in declared.keys or usual_meaning(cell) or usual_roles(cell, False)
    ]
    return known if len(known) > 1 and 2 * len(known) >= len(cells) else []
