"""A document's labelled rows, and the columns that tell them apart."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from tallyproof.model.corpus import ALIASES, Detail, Field, Label, Row, with_role
from tallyproof.schema.equality import is_right
from tallyproof.schema.types import type_of
from tallyproof.schema.values import Rules, Value
from tallyproof.scoring.parsed import ParsedRow

# Whether the rows within a cell are right, given their labels, column and path.
RowsAreRight = Callable[[Sequence[Row], Sequence[ParsedRow], Field, str], bool]


class Table:
    """`path` is the list's among its case's `details`."""

    def __init__(
        self,
        rows: Sequence[Row],
        field: Field,
        rules: Rules,
        details: Mapping[str, Detail],
        path: str,
        rows_are_right: RowsAreRight,
    ) -> None:
        self.rows, self.rules = rows, rules
        labelled = set[str]().union(*rows)
        self.columns = tuple([column for column in field.columns if column.name in labelled])
        self.amount = with_role(self.columns, "amount") or self._most_telling(
            [column for column in self.columns if type_of(column).is_money]
        )
        self.name = with_role(self.columns, "name") or self._naming_column()
        self.has_any_aliases = ALIASES in labelled or any(
            detail.aliases and at.startswith(f"{path}.") for at, detail in details.items()
        )
        self._details, self._path, self._rows_are_right = details, path, rows_are_right
        self._counts: dict[str, Counter[str]] = {}

    def is_unique(self, number: int, name: str) -> bool:
        """Whether no other row has the value of this cell."""
        if name not in self._counts:
            self._counts[name] = Counter(str(row.get(name)) for row in self.rows)
        return self._counts[name][str(self.rows[number].get(name))] == 1

    def has_aliases(self, number: int, column: Field) -> bool:
        detail = self._details.get(f"{self._path}.{number}.{column.name}")
        return bool(detail and detail.aliases) or bool(self._row_aliases(number, column))

    def has_unit(self, number: int, column: Field) -> bool:
        if not self._details:
            return False
        detail = self._details.get(f"{self._path}.{number}.{column.name}")
        return bool(detail and detail.unit)

    def is_right(self, number: int, column: Field, got: Value) -> bool:
        label, path = self.rows[number][column.name], f"{self._path}.{number}.{column.name}"
        if column.has_rows:
            return self._rows_are_right(
                label if isinstance(label, list) else [], got.parts, column, path
            )
        spellings = (label, *self._row_aliases(number, column))
        return any(is_right(one, got, column, self.rules, self._details, path) for one in spellings)

    def _row_aliases(self, number: int, column: Field) -> Sequence[Label]:
        row = self.rows[number]
        is_name = column.name == self.name and type_of(column).is_spelling
        return row[ALIASES] or () if ALIASES in row and is_name else ()

    def _naming_column(self) -> str | None:
        """The one that best says what a row is."""
        others = [column for column in self.columns if column.name != self.amount]
        return self._most_telling([c for c in others if type_of(c).is_spelling] or others)

    def _most_telling(self, columns: Sequence[Field]) -> str | None:
        def variety(column: Field) -> tuple[int, bool]:
            cells = (row.get(column.name) for row in self.rows)
            return len({cell for cell in cells if isinstance(cell, str)}), type_of(column).is_prose

        best = max(columns, key=variety, default=None)
        return best.name if best and variety(best)[0] else None


def goes_by_key(column: Field) -> bool:
    """Whether a cell can be found among the answer's by its key, without trying each of them."""
    return not (column.match or column.has_rows or type_of(column).holds_values)
