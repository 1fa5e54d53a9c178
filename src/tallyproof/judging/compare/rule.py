"""The one rule for whether a run got worse on the very documents that it shares with another."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tallyproof.judging.compare.marks import Marks
from tallyproof.judging.compare.pairs import Pairs, Varied
from tallyproof.judging.compare.permutation import Matrix, shuffle, sign_flip
from tallyproof.judging.compare.slices import CER, TINY, Slices
from tallyproof.judging.intervals import ALPHA
from tallyproof.judging.pairing import FOUND, Place
from tallyproof.model.conditions import kind_of

CER_GROWTH = 1.10
CER_FLOOR = 0.01  # else a document that was read perfectly would allow no slip at all
_WAY_OUT = (
    "Run it with --repeats 3. Where that cannot be, as with saved: answers, and the extractor "
    "always answers alike, give it a table [extractors.NAME] in tallyproof.toml, with its spec and "
    "deterministic = true, and make both runs with --extractor NAME."
)


class Part(NamedTuple):
    """The fields, or the CER."""

    certain: bool  # both sides are deterministic in it
    broke: list[Place]
    fixed: list[Place]
    p: float  # the least of its slices that were tested

    @property
    def is_worse(self) -> bool:
        return (self.certain and bool(self.broke)) or self.p <= ALPHA


class Ruling(NamedTuple):
    fields: Part
    cer: Part
    slices: set[int]  # in which it is a regression
    sentence: str
    undecided: str | None  # why it is no pass though it is no regression, and the way out

    @property
    def regression(self) -> bool:
        return self.fields.is_worse or self.cer.is_worse

    @property
    def needs_repeats(self) -> bool:
        """Whether something broke, and only a test can say that it is more than noise."""
        parts = (self.fields, self.cer)
        if any(part.certain and part.broke for part in parts):
            return False
        return any(part.broke or (part.is_worse and not part.certain) for part in parts)


def cer_limit(before: float) -> float:
    return round(max(CER_FLOOR, CER_GROWTH * before), 10)


def rule(pairs: Pairs, slices: Slices, declared: tuple[bool, bool]) -> Ruling:
    """`declared` says whether each side calls itself deterministic, the reference first."""
    (old, new), varied = pairs.repeats, pairs.varied
    sure_of_fields = _is_certain((m for p, m in varied.items() if p.field), declared, old, new)
    sure_of_cer = sure_of_fields and _is_certain(
        (m for p, m in varied.items() if not p.field), declared, old, new
    )
    tested = [
        not (sure_of_cer and kind_of(name).in_baseline_cer if axis == CER else sure_of_fields)
        for axis, name in slices.keys
    ]
    p = _test(varied, slices, tested, old, new)

    def part(certain: bool, *, of_cer: bool) -> Part:
        own = [p[n] for n, (axis, _) in enumerate(slices.keys) if (axis == CER) == of_cer]
        return Part(certain, *_changes(pairs, of_cer), min(own, default=1.0))

    fields, cer = part(sure_of_fields, of_cer=False), part(sure_of_cer, of_cer=True)
    worse = {number for number, value in enumerate(p) if value <= ALPHA}
    worse |= {n for one in (fields, cer) if one.certain for at in one.broke for n in slices.of(at)}
    unsure = [one for one in (fields, cer) if not one.certain]
    doubt = None if worse else _doubt(unsure, pairs, slices, tested, (old, new))
    sentence = doubt or _sentence(fields, cer, slices, p)
    return Ruling(fields, cer, worse, sentence, doubt and f"{doubt} {_WAY_OUT}")


def _is_certain(
    pairs: Iterable[tuple[Marks, Marks]], declared: tuple[bool, bool], old: int, new: int
) -> bool:
    """Repeats that differ outweigh what an extractor says of itself.

    The new run's also speak for a reference that has none: what they never change is no noise.
    """
    if not (new > 1 or (declared[1] and (declared[0] or old > 1))):
        return False
    return all(side.count(side[0]) == len(side) for pair in pairs for side in pair)


def _test(varied: Varied, slices: Slices, tested: list[bool], old: int, new: int) -> list[float]:
    if not any(tested):
        return [1.0] * len(tested)
    if old == new == 1:
        p = (slices.test if all(tested) else sign_flip(slices.gains * tested)).p_worse
    else:
        losses: defaultdict[tuple[object, ...], dict[int, Matrix]] = defaultdict(dict)
        for place, (before, after) in varied.items():
            if (calls := before + after).count(calls[0]) < len(calls):
                loss = np.array(calls, dtype=float) * (-1 if place.field else 1)
                for number in filter(tested.__getitem__, slices.of(place)):
                    own = losses[place[:3]]
                    own[number] = own[number] + loss if number in own else loss
        p = shuffle(list(losses.values()), len(tested), old, new)
    return [value if is_tested else 1.0 for value, is_tested in zip(p, tested, strict=True)]


def _changes(pairs: Pairs, of_cer: bool) -> tuple[list[Place], list[Place]]:
    broke, fixed = [], []
    for place, (before, after) in pairs.means.items():
        if before == after or (place.field is None) != of_cer:
            continue
        if of_cer:
            held = kind_of(place.condition).in_baseline_cer
            is_worse = held and round(after, 10) > cer_limit(before)
            is_better = held and round(before, 10) > cer_limit(after)
        else:
            is_worse, is_better = after < before - TINY, after > before + TINY
        if is_worse:
            broke.append(place)
        elif is_better:
            fixed.append(place)
    return _without_cells_of_rows(broke), _without_cells_of_rows(fixed)


def _without_cells_of_rows(places: list[Place]) -> list[Place]:
    """A row that is lost or found is one change, and not also one for each of its cells."""
    rows = {place for place in places if place.column == FOUND}
    return [p for p in places if not (p.column and p._replace(column=FOUND) in rows)]


def _doubt(
    unsure: list[Part], pairs: Pairs, slices: Slices, tested: list[bool], repeats: tuple[int, int]
) -> str | None:
    """What a test that found nothing cannot be trusted to have seen."""
    broke = [place for part in unsure for place in part.broke]
    if not broke:
        return None
    fixed = sum(len(part.fixed) for part in unsure)
    totals, own = slices.totals, [n for n, key in enumerate(slices.keys) if key[0] == "field"]
    old, new = repeats
    net = (totals.broke - totals.fixed).sum(axis=0)
    if len(broke) > fixed or any(net[n] > 1 for n in own if tested[n]):
        # With repeats every case could have spoken up, and without them only those that got worse.
        if new == 1:
            cases = len({place.case for place in broke})
            too_few = _least_p_of_losses(pairs, slices, tested, old) > ALPHA
        else:
            cases = len(slices.gains)
            too_few = math.log(math.comb(old + new, new)) * cases < -math.log(ALPHA)
        if too_few:
            return (
                f"{_counts(len(broke), fixed)}, but {cases} case{'s are' if cases > 1 else ' is'} "
                "too few to tell a regression from noise."
            )
    lost = [slices.keys[n][1] for n in own if tested[n] and slices.figures(n) == (1, 0)]
    if lost and new == 1:
        return f"{lost[0]} went from all right to all wrong, on too few cases to rule out noise."
    return None


def _least_p_of_losses(pairs: Pairs, slices: Slices, tested: list[bool], old: int) -> float:
    """What the test would give had nothing been fixed.

    Counting the cases is not enough: losses that are spread over several slices need more of them.
    """
    if old == 1:
        return min(sign_flip(np.minimum(slices.gains, 0) * tested).p_worse)
    losses = {
        place: pairs.varied[place]
        for place, (before, after) in pairs.means.items()
        if (after < before if place.field else after > before)
    }
    return min(_test(losses, slices, tested, old, 1))


def _sentence(fields: Part, cer: Part, slices: Slices, p: list[float]) -> str:
    found = []
    if fields.certain and (count := len(fields.broke)):
        values = "values that were right are" if count > 1 else "value that was right is"
        found.append(f"{count:,} {values} now wrong")
    if cer.certain and (count := len(cer.broke)):
        found.append(f"CER rose past its limit on {count:,} document{'s' * (count > 1)}")
    if found:
        return f"Both sides are deterministic, and {' and '.join(found)}."
    if (least := min(p)) <= ALPHA:
        worst = slices.described(slices.clearest(p))
        return f"Worse in {worst}, which is more than noise: p = {least:.2g}."
    broke, fixed = len(fields.broke + cer.broke), len(fields.fixed + cer.fixed)
    if broke:
        return f"{_counts(broke, fixed)}, which may be noise: p = {least:.2g}."
    return f"Nothing broke{f', and {_were(fixed)} fixed' if fixed else ''}."


def _counts(broke: int, fixed: int) -> str:
    return f"{broke:,} broke and {_were(fixed)} fixed"


def _were(count: int) -> str:
    return f"{count:,} {'was' if count == 1 else 'were'}" if count else "none was"
