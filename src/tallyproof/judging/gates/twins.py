"""The gate on twins of the user's own pages: what is right on the control stays right."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations, product
from statistics import fmean

from tallyproof.judging.gates.noise import Change, beyond_noise, count_changed, counted
from tallyproof.judging.gates.table import Evidence, Limit, Measure, When, at_most, gate
from tallyproof.judging.pairing import Place
from tallyproof.judging.twins import Repeats, edited_places, faults, pair_twins
from tallyproof.model.result import Offender
from tallyproof.model.verdicts import Verdict
from tallyproof.scoring.metrics import rounded

# Each edit of each field is a test of its own, so each allows for more luck than a single one.
_ERRORS_OF_NOISE = 3.3
_FEWEST_DOCUMENTS = 4  # from which a standard error says something
_BY_LUCK = 0.02


@gate(
    "max_twin_loss_rate",
    at_most(0),
    When(lambda evidence: evidence.scores.corpus.has_twins, "twins"),
    "Right on the control and wrong on its twin, per edit and field.",
    optional=True,
    needs_repeats=True,
)
def _twin_loss_rate(evidence: Evidence, limit: Limit) -> Measure:
    scores = evidence.scores
    if not scores.corpus.has_twins:
        return Measure(None, "it needs a corpus that `tallyproof twins` made")
    pairs = pair_twins(scores.verdicts, scores.corpus)
    if not pairs:
        return Measure(None, "no edited twin was scored beside its control")
    changes = [_change(place, *pair) for place, pair in pairs.items()]
    edited = edited_places(pairs, scores.fields)
    # Reading a seller's name on every twin says nothing of amounts and dates.
    tested = any(change.telling and change.place in edited for change in changes)
    changes.sort(key=lambda change: change.place not in edited)
    groups, luck = defaultdict(list), defaultdict[str | None, float](float)
    for change in changes:
        # How often this field's noise alone would make a loss in every repeat.
        luck[change.place.field] += change.noise ** len(pairs[change.place][0])
        if change.telling:
            groups[change.place.condition, change.place.field].append(change)
    figures = {key: _loss(own, luck[key[1]]) for key, own in groups.items()}
    worst = max(figures, key=figures.__getitem__, default=None)
    if worst is None or not (tested or figures[worst]):
        detail = "no field that an edit changes is right on a control"
        return Measure(None, detail, no_values=True)
    lost = [c for key, own in groups.items() if figures[key] for c in own if c.size > c.noise]
    if lost:
        edits = len({change.place.condition for change in lost})
        detail = f"in the worst edit and field: {worst[1]} is lost on {counted(groups[worst])}"
        detail += f" {worst[0]} twins" + f"; in all, {edits} edits lose a field" * (edits > 1)
    else:
        detail = f"of {sum(map(len, groups.values())):,} fields that are right on the control"
    if any(change.noise for change in changes):
        detail += ", less what repeats of the same page show"
    order = list(dict.fromkeys(place.condition for place in pairs))
    lost.sort(key=lambda change: (change.place not in edited, order.index(change.place.condition)))
    twins = (pairs[change.place][1][0] for change in lost)
    offenders = tuple(Offender(case=v.case, locale=v.locale, field=v.field) for v in twins)
    return Measure(figures[worst], detail, offenders)


def _change(place: Place, control: Repeats, twin: Repeats) -> Change:
    size = _worse(product(control, twin))
    noise = fmean(_worse(permutations(side, 2)) for side in (control, twin))
    return Change(place, size, bool(size) or any(v.has_something_right for v in control), noise)


def _worse(pairs: Iterable[tuple[Verdict, Verdict]]) -> float:
    return fmean([faults(second) > faults(first) for first, second in pairs] or [0])


def _loss(changes: Sequence[Change], luck: float) -> float:
    """Where the field hardly varies, a loss in every repeat counts, even on one document."""
    steady = rounded(fmean(change.size == 1 for change in changes)) if luck < _BY_LUCK else 0
    if count_changed(changes) < _FEWEST_DOCUMENTS:
        return steady
    # As with Student's t, few documents need more.
    errors = _ERRORS_OF_NOISE * (1 + _FEWEST_DOCUMENTS / (len(changes) - 1))
    return max(steady, beyond_noise(changes, errors))
