"""95% confidence intervals."""

import math

from tallyproof.model.result import Tally

ALPHA = 0.05
Z = 1.959964


def wilson(tally: Tally) -> tuple[float, float]:
    if not tally.of:
        return 0.0, 1.0
    centre = (tally.count + Z**2 / 2) / (tally.of + Z**2)
    reach = Z * math.sqrt(tally.count * (1 - tally.share) + Z**2 / 4) / (tally.of + Z**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)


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
