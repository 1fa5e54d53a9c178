import json
from pathlib import Path

import pytest

from tallyproof import evaluate_corpus
from tests.folders import own_corpus
from tests.oracle import failed_gates

FEE = {"item_name": "ECO FEE", "line_total": 0.05}
MILK = {"item_name": "MILK", "quantity": 2, "unit_price": 5.45, "line_total": 10.90}
COUPON = {"item_name": "COUPON", "line_total": -1.00}
LABELS = {"subtotal": 10.00, "tax": 1.30, "total": 11.30, "items": [MILK, FEE, FEE, COUPON]}
RULES = {
    "tax_components": {"GST": 0.50, "PST": 0.80},
    "reconcile_subtotal": True,
    "required_fees": [FEE | {"count": 2}],
    "non_item_labels": ["POINTS EARNED"],
}


def evaluate(change, labels=LABELS, **keywords):
    own_corpus({"a": None})
    Path("a.json").write_text(json.dumps({"expected": labels, "financial_rules": RULES}))
    case = {"id": "a", "source": "documents/a.png", "expected_file": "a.json"}
    Path("cases.json").write_text(json.dumps([case]))
    return evaluate_corpus("cases.json", lambda path, fields: LABELS | change, **keywords)


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({}, set()),
        ({"total": 11.31}, {"net_plus_tax"}),
        ({"tax": 0.80, "total": 10.80}, {"tax_components"}),
        ({"items": [MILK | {"quantity": 3}, FEE, FEE, COUPON]}, {"quantity_times_price"}),
        ({"items": [MILK, FEE, FEE]}, {"rows_to_subtotal"}),
        ({"items": [MILK, FEE, COUPON]}, {"rows_to_subtotal", "required_fees"}),
        ({"items": [*LABELS["items"], {"item_name": "Points earned: 40"}]}, {"non_items"}),
    ],
)
def test_each_check_finds_its_own_fault(change, broken):
    assert {check["name"] for check in evaluate(change)["arithmetic"]} == broken


def test_arithmetic_is_informational_unless_gated():
    assert evaluate({"total": 12})["passed"] is None
    gated = evaluate({"total": 12}, max_arithmetic_error_rate=0)
    assert failed_gates(gated) == {"max_arithmetic_error_rate"}


@pytest.mark.parametrize("labelled", [True, False])
def test_a_receipt_whose_prices_include_tax_raises_no_warning(labelled):
    figures = {"subtotal": 11.90, "tax": 1.90, "total": 11.90}
    corpus = own_corpus({"a": figures if labelled else {"total": 11.90}, "b": figures})
    result = evaluate_corpus(corpus, lambda path, fields: figures)
    assert result["metrics"]["arithmetic"] == {"net_plus_tax": {"count": 0, "of": 2}}


def test_rules_are_checked_where_neither_tax_nor_rows_are_labelled():
    result = evaluate({"tax": 0.80, "items": [MILK, COUPON]}, {"subtotal": 10.00})
    broken = {check["name"] for check in result["arithmetic"]}
    assert broken == {"tax_components", "rows_to_subtotal", "required_fees"}
    assert [verdict["field"] for verdict in result["verdicts"]] == ["subtotal"]


def test_a_required_fee_counts_under_its_aliases():
    other = FEE | {"item_name": "Env fee"}
    labels = LABELS | {"items": [FEE | {"aliases": ["ENV FEE"]}]}
    assert evaluate({"items": [MILK, FEE, other, COUPON]}, labels)["arithmetic"] == []
