"""Rows as comparable keys, and when a cell of the answer is right."""

from decimal import Decimal

from tallyproof.model.codec import Record
from tallyproof.scoring.values import Key, same

GotKeys = dict[str, Key]


class LabelKeys(Record, frozen=True):
    cells: dict[str, Key]  # only the labelled ones
    aliases: tuple[Key, ...]


class Table(Record, frozen=True):
    """The columns that any of a document's rows label, and which are the name and the amount."""

    tolerances: dict[str, Decimal | int]
    name: str | None
    amount: str | None

    def wrong_cells(self, row: LabelKeys, got: GotKeys) -> tuple[str, ...]:
        return tuple(
            column
            for column, label in row.cells.items()
            if label != got[column]
            and not same(label, got[column], self.tolerances[column])
            and not (column == self.name and got[column] in row.aliases)
        )
