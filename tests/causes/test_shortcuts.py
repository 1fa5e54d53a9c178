"""What spares the rules some work must find just what the long way finds."""

import random

import pytest
from rapidfuzz.distance import OSA

import tallyproof


@pytest.mark.parametrize(("others", "is_named"), [(20, True), (500, False)])
def test_another_field_is_not_blamed_for_a_misreading_among_hundreds(others, is_named):
    label = {"fee_amount": 77.12, "shipping_amount": 4518.36}
    label |= {f"amount_{n}": 1000 + n for n in range(others)}
    (wrong,) = (v for v in tallyproof.score(label, label | {"fee_amount": 451836}) if v["causes"])
    assert wrong["causes"][:2] == (
        ["other_field", "decimal_dropped"] if is_named else ["unexplained"]
    )


@pytest.mark.parametrize(("edits", "is_near"), [(200, True), (300, False)])
def test_a_long_text_is_misspelt_only_up_to_250_characters(edits, is_near):
    label = "".join(random.Random(0).choices("abcdefgh", k=4000))
    (verdict,) = tallyproof.score({"seller": label}, {"seller": "x" * edits + label[edits:]})
    assert ("misspelt" in verdict["causes"]) == is_near


def test_a_text_is_misspelt_up_to_a_quarter_of_its_characters_and_a_swap_counts_once():
    rng, seen = random.Random(0), set()
    for _ in range(150):
        letters = rng.choices("abcdefgh", k=rng.choice([8, 40, 300]))
        label = "".join(letters)
        for _ in range(rng.randint(1, len(label) // 2)):
            at = rng.randrange(len(label) - 1)
            letters[at : at + 2] = rng.choice([letters[at : at + 2][::-1], ["x", letters[at + 1]]])
        got = "".join(letters)
        (verdict,) = tallyproof.score({"seller": label}, {"seller": got})
        is_near = 0 < 4 * OSA.distance(label, got) <= len(label)
        assert ("misspelt" in verdict["causes"]) == is_near
        seen.add(is_near)
    assert seen == {True, False}
