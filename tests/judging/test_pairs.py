"""Marks that are paired as arrays, against the same done place by place."""

import random
from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest

from tallyproof.judging.compare.marks import MarkTable
from tallyproof.judging.compare.pairs import Pairs
from tallyproof.judging.pairing import FOUND, Place
from tallyproof.model.entries import EntryAnswer


def made_up(chance, repeats):
    """Answers in any order and of some of the documents, and their marks by place."""
    answers, marks = [], defaultdict(list)
    for number in chance.sample(range(8), 6):
        spot = (f"d{number}", "und", "clean")
        for repeat in range(repeats):
            cer, right = chance.choice([0.1, 0.1, 0.25]), chance.random() < 0.8
            found, cells = ("".join(chance.choices(own, k=number % 4)) for own in ("1110", "110"))
            cells, invented = "-" + cells[1:], chance.choice([0, 0, 0, 1, 2])
            marks[Place(*spot)].append(cer)
            marks[Place(*spot, "total")].append(right)
            for column, text in ((FOUND, found), ("name", cells)):
                for row, mark in enumerate(text, 1):
                    if mark != "-":
                        marks[Place(*spot, "items", row, column=column)].append(int(mark))
            for row in (1, 2):
                marks[Place(*spot, "items", -row)].append(invented < row)
            answers.append(
                EntryAnswer(
                    *(*spot, repeat, cer),
                    fields={"total": "correct" if right else "wrong"},
                    rows={"items": found + "x" * invented},
                    found={"items": found},
                    cells={"items": {"name": cells}},
                )
            )
    return answers, marks


@pytest.mark.parametrize("seed", range(30))
def test_every_shared_place_has_its_own_marks_in_the_later_runs_order(seed):
    chance = random.Random(seed)
    repeats = chance.choices([1, 3], k=2)
    (old, before), (new, after) = (made_up(chance, count) for count in repeats)
    table = MarkTable([old, new], by_cell=True)
    first, second = table.sides
    pairs = Pairs(table, second.places[first.repeats[second.places] > 0])

    expected = {
        place: (before[place], marks)
        for place, marks in after.items()
        if place in before and not (place.row == -2 and all(before[place] + marks))
    }
    means = [(fmean(one), fmean(other)) for one, other in expected.values()]
    assert np.column_stack([pairs.before, pairs.after]) == pytest.approx(np.array(means))
    assert pairs.repeats == repeats
    assert pairs.varied == {
        place: (one, other)
        for place, (one, other) in expected.items()
        if len({*one, *other}) > 1 or (place.invented and not all(one))
    }
