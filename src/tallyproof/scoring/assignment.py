"""The best pairing of the rows that are not plainly equal."""

from bisect import bisect_left, bisect_right
from decimal import Decimal

import lap
import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from tallyproof.scoring.row_keys import GotKeys, LabelKeys, Table
from tallyproof.scoring.values import Key

# With partial labels, an unlabelled row may share a price by chance. It is taken for a misspelling
# of a labelled row only if their names are at least this alike.
_ALIKE = 0.5


def best_pairs(
    labels: list[LabelKeys], got: list[GotKeys], table: Table, *, complete: bool
) -> list[tuple[int, int]]:
    """Most strict matches; then most wholly right rows; then the likeliest near misses."""
    right = {column: _right(labels, got, table, column) for column in table.tolerances}
    wholly = np.logical_and.reduce([*right.values(), np.ones((len(labels), len(got)), bool)])
    name = right.get(table.name or "", True)
    amount = right.get(table.amount or "", True)
    named = np.array([[table.name in row.cells] for row in labels])
    priced = np.array([[table.amount in row.cells] for row in labels])
    strict = np.where(named | priced, name & amount, wholly)

    alike = cdist(
        [str(row.cells.get(table.name or "", "")) for row in labels],
        [str(row.get(table.name or "", "")) for row in got],
        scorer=Indel.normalized_similarity,
    )
    near = named & priced & (name | (amount & (complete | (alike >= _ALIKE))))
    likeness = (sum(right.values()) + alike) / (len(right) + 2)

    step = len(labels) + 1.0  # one more of a higher rank outweighs any number of the lower
    weight = (strict * step + wholly) * (2 * step) + (strict | near) * (1 + likeness)
    _, partners, _ = lap.lapjv(-weight, extend_cost=True)
    return [(i, j) for i, j in enumerate(partners.tolist()) if j >= 0 and weight[i, j]]


def _right(
    labels: list[LabelKeys], got: list[GotKeys], table: Table, column: str
) -> NDArray[np.bool_]:
    """`values.same` for every label and answer at once. An unlabelled cell is always right."""
    places: dict[Key, list[int]] = {}
    for j, row in enumerate(got):
        places.setdefault(row[column], []).append(j)
    tolerance = table.tolerances[column]
    ordered = sorted(key for key in places if isinstance(key, Decimal)) if tolerance else []

    right = np.zeros((len(labels), len(got)), bool)
    for i, label in enumerate(labels):
        if column not in label.cells:
            right[i] = True
            continue
        keys = table.accepted(label, column)
        if tolerance and isinstance(exact := keys[0], Decimal):
            low, high = exact - tolerance, exact + tolerance
            keys = tuple(ordered[bisect_left(ordered, low) : bisect_right(ordered, high)])
        for key in keys:
            if found := places.get(key):
                right[i, found[0] if len(found) == 1 else found] = True
    return right
