"""The figures behind the heat map, the charts and the tiles of the first screen."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tallyproof.judging.intervals import wilson
from tallyproof.model.answers import CLEAN
from tallyproof.model.result import Difference, Result, Slice, Tally
from tallyproof.reports import wording
from tallyproof.reports.sections import accuracy, changes

_HEAT_STEPS = (1.0, 0.95, 0.8, 0.5)  # the least accuracy of each shade but the darkest
_MAX_SLICES = 25


class Tile(NamedTuple):
    figure: str
    caption: str
    share: float | None = None


def tiles(result: Result) -> list[Tile]:
    metrics = result.metrics
    rows = wording.total(Tally(seen.matched, seen.expected) for seen in metrics.rows.values())
    tallies = {
        f"{accuracy.flawless_noun(result).lower()} need no correction": metrics.flawless,
        "fields are right": accuracy.overall(metrics),
        "known rows are matched": rows,
        "documents get the same answer every time": metrics.repeat_consistency,
    }
    found = [Tile(wording.out_of(t), text, t.share) for text, t in tallies.items() if t and t.of]
    if CLEAN in metrics.cer:
        found.append(Tile(wording.cer(metrics.cer[CLEAN]), "character error rate on clean pages"))
    if misread := accuracy.money_misread(metrics):
        others = f", in the first of {len(misread)} currencies" if misread[1:] else ""
        found.append(Tile(misread[0], f"of money is misread{others}"))
    return found


class HeatCell(NamedTuple):
    locale: str | None  # None in the cell for all of them, like `field`
    field: str | None
    tally: Tally
    interval: tuple[float, float] | None
    shade: int


class HeatMap(NamedTuple):
    head: Sequence[str]
    rows: Mapping[str, Sequence[HeatCell | None]]


def heat_map(result: Result) -> HeatMap | None:
    metrics, repeats = result.metrics, result.provenance.repeats
    counts, fields = metrics.field_counts, accuracy.scored_fields(result)
    if not fields:
        return None
    names = [*(accuracy.field_title(metrics, f) for f in fields), accuracy.total_title(metrics)]
    grid = {
        wording.locale_name(locale): [
            *(_cell(locale, field, row.get(field), repeats) for field in fields),
            _cell(locale, None, accuracy.header_tally(metrics, locale), repeats),
        ]
        for locale, row in counts.items()
    }
    if len(fields) <= max(len(counts), 9):
        return HeatMap(names, grid)
    return HeatMap(list(grid), dict(zip(names, zip(*grid.values(), strict=True), strict=True)))


def _cell(locale: str, field: str | None, tally: Tally | None, repeats: int) -> HeatCell | None:
    if tally is None or not tally.of:
        return None
    # The fields of one document fail together, so their sum has no honest binomial interval.
    # Nor are its repeats new evidence.
    documents = Tally(round(tally.count / repeats), round(tally.of / repeats))
    interval = wilson(documents) if field else None
    return HeatCell(locale, field, tally, interval, sum(tally.share < s for s in _HEAT_STEPS))


class Point(NamedTuple):
    condition: str
    cer: float | None
    accuracy: float | None


def condition_points(result: Result) -> list[Point]:
    metrics = result.metrics
    points = [
        Point(name, metrics.cer.get(name), metrics.condition_accuracy.get(name))
        for name in result.provenance.conditions
    ]
    measured = [point for point in points if point.cer is not None or point.accuracy is not None]
    return measured if len(measured) > 1 else []


def curves(points: Sequence[Point]) -> dict[str, list[Point]]:
    """For each condition that ran at several strengths: clean, then those in the run's order."""
    by_kind: dict[str, list[Point]] = defaultdict(list)
    for point in points:
        by_kind[point.condition.partition(":")[0]].append(point)
    return {kind: by_kind.get(CLEAN, []) + own for kind, own in by_kind.items() if len(own) > 1}


class Whisker(NamedTuple):
    """A slice's interval on an axis from 0 to 100, with no change at 50."""

    part: Slice
    low: float
    middle: float
    high: float


def whiskers(difference: Difference) -> list[Whisker]:
    parts = changes.moved_slices(difference)[:_MAX_SLICES]
    reach = max((abs(end) for part in parts for end in part.interval), default=0) or 1
    drawn = []
    for part in parts:
        # Worse is always to the left, and a higher CER is worse.
        scale = (-46 if part.axis == "cer" else 46) / reach
        low, high = sorted(50 + end * scale for end in part.interval)
        drawn.append(Whisker(part, low, 50 + part.difference * scale, high))
    return drawn
