"""What changed between two entries, and whether it is more than noise."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tallyproof.judging.compare.marks import Causes, causes
from tallyproof.judging.compare.overlap import Shared
from tallyproof.judging.compare.pairs import Pairs
from tallyproof.judging.compare.permutation import MIN_CASES, Test, smallest_detectable
from tallyproof.judging.compare.rule import Ruling, rule
from tallyproof.judging.compare.slices import CER, Slices, Totals
from tallyproof.judging.intervals import ALPHA, student
from tallyproof.judging.pairing import Place
from tallyproof.model.entries import Entry
from tallyproof.model.result import Change, Difference, Slice
from tallyproof.scoring.metrics import rounded


class Judged(NamedTuple):
    difference: Difference
    ruling: Ruling
    pairs: Pairs


def difference(shared: Shared, entries: tuple[Entry, Entry], names: tuple[str, str]) -> Judged:
    """`shared` must have pairs. In `entries` and `names` the reference comes first."""
    parts = Slices(shared.pairs)
    old, new = (entry.provenance.extractor.deterministic for entry in entries)
    ruling, test = rule(shared.pairs, parts, (old, new)), parts.test
    cases = len(parts.gains)
    detectable = None
    if cases >= MIN_CASES and parts.keys[0][0] != CER:
        needed = smallest_detectable(parts.gains[:, 0], test.critical)
        detectable = rounded(min(1.0, needed / parts.totals.size[:, 0].sum()))
    broke = _changes(ruling.fields.broke, shared.pairs, causes(entries[1]))
    fixed = _changes(ruling.fields.fixed, shared.pairs, causes(entries[0]))
    unseen = ruling.sentence if ruling.regression else _no_difference(parts, detectable)
    found = Difference(
        reference=names[0],
        candidate=names[1],
        regression=ruling.regression,
        improvement=min(test.p_better) <= ALPHA,
        worse=min(test.p_worse) <= ALPHA,
        ruling=ruling.sentence,
        summary=_significant(parts, test) or unseen,
        detectable=detectable,
        cases=cases,
        slices=tuple(_slice(parts, n, test, n in ruling.slices) for n in range(len(parts.keys))),
        broke=broke,
        fixed=fixed,
        broke_by_cause=by_cause(broke),
        fixed_by_cause=by_cause(fixed),
        notes=(),
        new=shared.new,
        relabelled=shared.relabelled,
        gone=shared.gone,
    )
    return Judged(found, ruling, shared.pairs)


def _slice(parts: Slices, number: int, test: Test, regression: bool) -> Slice:
    axis, name = parts.keys[number]
    totals = Totals(*(matrix[:, number] for matrix in parts.totals))
    count = totals.size.sum()
    change = totals.after - totals.before
    mean = float(change.sum() / count)
    cases = int(np.count_nonzero(totals.size))
    reach = 2.0
    if cases > 1:
        spread = ((change - mean * totals.size) ** 2).sum() * cases / (cases - 1)
        # Cases that all did alike show no spread and prove no certainty: allow one verdict's worth.
        spread = max(spread, float(axis != CER))
        reach = float(student(cases - 1) * np.sqrt(spread) / count)
    before, after = parts.figures(number)
    return Slice(
        axis=axis,
        name=name,
        before=rounded(before),
        after=rounded(after),
        difference=rounded(mean),
        interval=(rounded(max(-1.0, mean - reach)), rounded(min(1.0, mean + reach))),
        broke=int(totals.broke.sum()),
        fixed=int(totals.fixed.sum()),
        p_worse=rounded(test.p_worse[number]),
        p_better=rounded(test.p_better[number]),
        regression=regression,
    )


def _changes(places: list[Place], pairs: Pairs, why: Causes) -> tuple[Change, ...]:
    return tuple(
        Change(
            *place[:3],
            place.label,
            rounded(pairs.means[place][0]),
            rounded(pairs.means[place][1]),
            why.get(Place(*place[:4]), ()),
            None if place.row is None else place.field,
            place.row,
        )
        for place in places
    )


def by_cause(changes: tuple[Change, ...]) -> dict[str, int]:
    return dict(Counter(cause for change in changes for cause in change.causes).most_common())


def _significant(parts: Slices, test: Test) -> str:
    sentence = "; ".join(
        f"{word} in {parts.described(parts.clearest(p))}, p = {min(p):.2g}"
        for word, p in (("worse", test.p_worse), ("better", test.p_better))
        if min(p) <= ALPHA
    )
    return sentence and f"{sentence[0].upper()}{sentence[1:]}."


def _no_difference(parts: Slices, detectable: float | None) -> str:
    if (cases := len(parts.gains)) < MIN_CASES:
        return f"No detectable difference: the test needs {MIN_CASES} cases, and has only {cases}."
    if detectable is None:
        return f"No detectable difference: CER would have to rise on {MIN_CASES} cases or more."
    return (
        f"No detectable difference: the smallest it could have seen is {100 * detectable:.3g} "
        f"points of accuracy in {parts.keys[0][1]}."
    )
