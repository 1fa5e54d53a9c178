"""Telling what a change to the page did from what the extractor does between repeats."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from tallyproof.judging.pairing import Place
from tallyproof.scoring.metrics import rounded

_BY_LUCK = 0.01


class Change(NamedTuple):
    """Of one field of one document, from a page to its counterpart."""

    place: Place
    size: float  # from -1 to 1
    telling: bool  # the first page gave a value that could be lost
    noise: float = 0.0  # how much it differs between repeats of the same page
    repeats: int = 1


def beyond_noise(changes: Sequence[Change], errors: float = 2) -> float:
    """The mean change. Noise is only known roughly, so these standard errors go off with it."""
    mean = fmean(change.size - change.noise for change in changes)
    if any(change.noise for change in changes):
        by_case: defaultdict[str, float] = defaultdict(float)
        for change in changes:
            by_case[change.place.case] += change.size - change.noise - mean
        mean -= errors * math.hypot(*by_case.values()) / len(changes)
    return rounded(max(0.0, mean))


def steady_or_beyond_noise(changes: Sequence[Change]) -> float:
    """What changes in every repeat counts in full, unless noise could have done that as often.

    A fault on some documents widens the standard error, and would otherwise hide behind it.
    """
    figure = beyond_noise(changes)
    if not any(change.noise for change in changes):
        return figure
    by_field = defaultdict(list)
    for change in changes:
        by_field[change.place.field].append(change.noise)
    luck = sum(len(own) * fmean(own) ** changes[0].repeats for own in by_field.values())
    luck = max(luck, sys.float_info.min)  # many repeats make it too small for a float
    steady = sum(change.size == 1 and not change.noise for change in changes)
    # The chance of so many is at most luck ** steady / steady!
    is_sure = steady * math.log(luck) - math.lgamma(steady + 1) < math.log(_BY_LUCK)
    return max(figure, rounded(steady / len(changes))) if is_sure else figure


def count_changed(changes: Sequence[Change]) -> int:
    return sum(change.size > change.noise for change in changes)


def counted(changes: Sequence[Change]) -> str:
    return f"{count_changed(changes):,} of {len(changes):,}"
