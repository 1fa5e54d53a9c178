"""How often the regression rule raises a false alarm, and how often it catches a real loss.

    python -m benchmarks.regressions [--trials 2000]

The simulated extractor is as noisy as a language model. Each document has a lasting error rate,
8% on average. In 3% of calls each field is wrong with probability 0.6. Net, tax and total fail
together half of the time. A regression makes the total always wrong on a share of the documents.
"""

import argparse
import random

from tallyproof.judging.compare.marks import MarkTable
from tallyproof.judging.compare.pairs import Pairs
from tallyproof.judging.compare.rule import Ruling, rule
from tallyproof.judging.compare.slices import Slices
from tallyproof.model.entries import EntryAnswer

FIELDS = ("net", "tax", "total", "number", "date", "seller")
SHARES = (0, 0.1, 0.2, 0.4)


def _call(chance: random.Random, rate: float, *, broken: bool) -> list[float]:
    rate = 0.6 if chance.random() < 0.03 else rate
    right = [chance.random() >= rate for _ in FIELDS]
    if chance.random() < 0.5:
        right[1:3] = right[0], right[0]
    right[2] = right[2] and not broken
    return [*map(float, right)]


def _answers(documents: list[list[list[float]]]) -> list[EntryAnswer]:
    return [
        EntryAnswer(
            str(number), "und", "clean", repeat, fields=dict(zip(FIELDS, outcomes, strict=True))
        )
        for number, calls in enumerate(documents)
        for repeat, call in enumerate(calls)
        for outcomes in [["correct" if right else "wrong" for right in call]]
    ]


def _ruling(before: list[list[list[float]]], after: list[list[list[float]]]) -> Ruling:
    table = MarkTable([_answers(before), _answers(after)], by_cell=False)
    pairs = Pairs(table, table.sides[1].places)
    return rule(pairs, Slices(pairs), (False, False))


def share_called_worse(
    trials: int, documents: int, broken: float, old: int, new: int | None
) -> float:
    """`old` and `new` count repeats. With None, the run goes from 1 to 3 as --baseline makes it."""
    chance, called = random.Random(f"{documents} {broken} {old} {new}"), 0
    for _ in range(trials):
        rates = [chance.betavariate(0.5, 5.75) for _ in range(documents)]
        before = [[_call(chance, rate, broken=False) for _ in range(old)] for rate in rates]
        after = [
            [
                _call(chance, rate, broken=number < round(broken * documents))
                for _ in range(new or 3)
            ]
            for number, rate in enumerate(rates)
        ]
        ruling = _ruling(before, [calls[: new or 1] for calls in after])
        if new is None and ruling.needs_repeats:
            ruling = _ruling(before, after)
        called += ruling.regression
    return called / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    print(
        "| documents | repeats in the baseline | in the run | unchanged | 10% broken | 20% | 40% |"
    )
    print("|---|---|---|---|---|---|---|")
    for documents, old, new in ((30, 3, None), (30, 1, None), (30, 1, 1)):
        cells = [f"{share_called_worse(trials, documents, s, old, new):.1%}" for s in SHARES]
        print(f"| {documents} | {old} | {new or 'up to 3'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
