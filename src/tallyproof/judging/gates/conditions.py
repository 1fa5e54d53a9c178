"""Gates on what a change to the page may do to the fields."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import combinations, product
from statistics import fmean
from typing import NamedTuple

from tallyproof.judging.gates.noise import Change, count_changed, counted, steady_or_beyond_noise
from tallyproof.judging.gates.table import Evidence, Limit, Measure, When, at_most, gate
from tallyproof.judging.pairing import Place, pair_along
from tallyproof.model.answers import CLEAN
from tallyproof.model.conditions import is_mild
from tallyproof.model.result import Offender
from tallyproof.model.verdicts import Verdict
from tallyproof.scoring.stated import stated_values

_WRONG = ("share right", 0.0)


class _Worst(NamedTuple):
    figure: float
    where: str


def _has_flips(evidence: Evidence) -> bool:
    return evidence.scores.gives_fields and bool(evidence.lossless)


def _may_cost_accuracy(evidence: Evidence) -> list[str]:
    """The conditions that the flip gate leaves, at their default strength or milder."""
    flipped = evidence.lossless if evidence.scores.gives_fields else []
    return [name for name in evidence.conditions if is_mild(name) and name not in flipped]


@gate(
    "max_flip_rate",
    at_most(0.05),
    When(_has_flips),
    "Fields that change under a condition that hides nothing.",
    shows="stability",
    needs_repeats=True,
)
def _flip_rate(evidence: Evidence, limit: Limit) -> Measure:
    if not _has_flips(evidence):
        return Measure(None, "it needs fields, and rotate, upscale or exif")
    if changes := list(_flips(evidence)):
        return _measure(changes, limit, "fields that change")
    detail = "no answer has a value that is right, or has no label"
    return Measure(None, detail, no_values=True)


@gate(
    "max_accuracy_drop",
    at_most(0.20),
    When(lambda evidence: bool(evidence.scores.verdicts and _may_cost_accuracy(evidence))),
    "Under any other condition at its default strength or milder.",
    shows="stability",
)
def _accuracy_drop(evidence: Evidence, limit: Limit) -> Measure:
    wanted = {CLEAN, *_may_cost_accuracy(evidence)}
    scores, valued = defaultdict(list), set()
    for v in evidence.scores.verdicts:
        if v.condition in wanted:
            scores[place := Place(v.case, v.locale, v.condition, v.field)].append(_share_right(v))
            if v.expected is not None:
                valued.add(place)
    changes = [
        Change(place, fmean(clean) - fmean(other), place in valued and any(clean))
        for place, (clean, other) in pair_along(scores, scores, condition=CLEAN).items()
        if place.condition != CLEAN
    ]
    if not changes:
        return Measure(None, "it needs labels, and a condition at its default strength or milder")
    return _measure(changes, limit, "accuracy lost")


def _share_right(verdict: Verdict) -> float:
    """A list counts by its cells, so that one wrong cell does not hide the loss of the rest."""
    if verdict.correct or not verdict.rows:
        return float(verdict.correct)
    marks = [
        pair.expected is not None and pair.has_right(column)
        for pair in verdict.rows
        if pair.outcome != "extra"
        for column in pair.expected or pair.got or ()
    ]
    return fmean(marks) if marks else 0.0


def _flips(evidence: Evidence) -> Iterator[Change]:
    scores, wanted = evidence.scores, {CLEAN, *evidence.lossless}
    judged = defaultdict(list)
    for verdict in scores.verdicts:
        judged[verdict.call].append(verdict)
    repeats: defaultdict[Place, list[dict[str, Hashable]]] = defaultdict(list)
    for call, scored in scores.answers.items():
        if call.condition in wanted:
            said = stated_values(scored, scores)
            # Where there is a label, only being right counts: wrong in another way is no change.
            said |= {v.field: _rightness(v) for v in judged[call]}
            repeats[Place(call.case, call.locale, call.condition)].append(said)
    for place, (clean, other) in pair_along(repeats, repeats, condition=CLEAN).items():
        if place.condition == CLEAN:
            continue
        for name in dict.fromkeys(name for said in clean + other for name in said):
            before, after = ([said.get(name) for said in side] for side in (clean, other))
            # Null or wrong every time shows nothing: an extractor of nulls is not stable.
            if (seen := {*before, *after}) == {None} or seen == {_WRONG}:
                continue
            noise = fmean([a != b for a, b in combinations(before, 2)] or [0])
            size = fmean(a != b for a, b in product(before, after))
            yield Change(place._replace(field=name), size, True, noise, len(before))


def _rightness(verdict: Verdict) -> Hashable:
    if verdict.correct and verdict.expected is None:
        return None
    return (_WRONG[0], _share_right(verdict))


def _measure(changes: list[Change], limit: Limit, what: str) -> Measure:
    by_condition, by_field = defaultdict(list), defaultdict(list)
    for change in changes:
        by_condition[change.place.condition].append(change)
        if change.telling:
            by_field[change.place.condition, change.place.field].append(change)
    figures = [
        _Worst(steady_or_beyond_noise(own), f"in the worst condition: {counted(own)} under {name}")
        for name, own in by_condition.items()
    ]
    # Many sound fields must not hide one that is lost on most documents.
    lost = [
        _Worst(figure, f"in the worst field: {field} on {counted(own)} under {condition}")
        for (condition, field), own in by_field.items()
        if not limit.given and count_changed(own) > 1
        if (figure := steady_or_beyond_noise(own)) > 0.5
    ]
    worst = max(figures)
    if limit.holds(worst.figure):
        worst = max([worst, *lost])
    noisy = ", less what repeats of the clean page show" * any(c.noise for c in changes)
    offenders = tuple(Offender(None, None, *c.place[:4]) for c in changes if c.size > c.noise)
    return Measure(
        worst.figure, f"{what} {worst.where}{noisy}", offenders, conditions=tuple(by_condition)
    )
