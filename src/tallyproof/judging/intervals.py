"""95% confidence intervals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tallyproof.model.result import Tally

ALPHA = 0.05
Z = 1.959964
_TINY = 1e-18


def wilson(tally: Tally) -> tuple[float, float]:
    return _wilson(tally.share, tally.of) if tally.of else (0.0, 1.0)


def _wilson(share: float, size: float) -> tuple[float, float]:
    centre = (share * size + Z**2 / 2) / (size + Z**2)
    reach = Z * math.sqrt(share * size * (1 - share) + Z**2 / 4) / (size + Z**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)


class Cases(NamedTuple):
    """For each case, the sum of its figures and their number. Only the cases are independent."""

    sums: Sequence[float]
    sizes: Sequence[int]

    @property
    def mean(self) -> float:
        return math.fsum(self.sums) / sum(self.sizes)

    @property
    def variance(self) -> float:
        """Of the mean."""
        mean, count = self.mean, len(self.sums)
        cases = zip(self.sums, self.sizes, strict=True)
        spread = math.fsum((total - mean * size) ** 2 for total, size in cases)
        return spread * count / max(count - 1, 1) / sum(self.sizes) ** 2


def share_by_case(cases: Cases) -> tuple[float, float]:
    """Wilson's interval for as many independent marks as the cases' marks are worth."""
    share, variance, count = cases.mean, cases.variance, len(cases.sums)
    # Cases that all did alike do not show how far their fields go together, so each counts once.
    size = float(count)
    if variance > _TINY:
        worth = share * (1 - share) / variance * (Z / student(count - 1)) ** 2
        size = max(size, min(worth, sum(cases.sizes)))
    return _wilson(share, size)


def mean_by_case(cases: Cases) -> tuple[float, float]:
    """Student's interval, for figures between 0 and 1."""
    mean, count = cases.mean, len(cases.sums)
    reach = student(count - 1) * math.sqrt(cases.variance) if count > 1 else 1.0
    return max(0.0, mean - reach), min(1.0, mean + reach)


def student(freedom: int) -> float:
    """The 97.5% point of Student's t: exact for 1 and 2, else its expansion about the normal."""
    if freedom <= 2:
        return (12.706, 4.303)[freedom - 1]
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
    )
    return Z + math.fsum(term / freedom**power for power, term in enumerate(terms, 1))
