import asyncio
import enum
import sys
import time
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pydantic
import pytest

from tallyproof.errors import UsageError
from tallyproof.model.codec import decode, encode
from tallyproof.model.corpus import Field
from tests.extractors.loopback import ask, wrapped


def answer_of(reply, fields=("total",), **keywords):
    return ask(wrapped(lambda path, names: reply, **keywords), fields=fields)


def nested(levels):
    value = 1
    for _ in range(levels):
        value = {"a": value}
    return value


class Currency(enum.StrEnum):
    EURO = "EUR"


@dataclass
class Row:
    name: str
    amount: Decimal


class Invoice(pydantic.BaseModel):
    day: date
    currency: Currency
    rows: list[Row]


def test_models_dataclasses_dates_and_enums_become_plain_values():
    invoice = Invoice(day=date(2026, 3, 4), currency="EUR", rows=[Row("Tea", Decimal("25.000"))])
    assert encode(answer_of(invoice).fields) == (
        b'{"day":"2026-03-04","currency":"EUR","rows":[{"name":"Tea","amount":25.000}]}'
    )


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (0.1 + 0.2, Decimal("0.3")),
        (np.float32(12.34), Decimal("12.34")),
        (np.float64(12.34), Decimal("12.34")),
        (np.int64(7), 7),
        (np.bool_(True), True),
        (np.str_("007"), "007"),
        (np.array([[1, 2]]), [[1, 2]]),
        ({1: (2,)}, {"1": [2]}),
        (float("nan"), "NaN"),
        (Decimal("-Infinity"), "-Infinity"),
        (Decimal("1e999999"), "1E+999999"),
        ("data:image/png;base64," + "A" * 100, "(image)"),
    ],
)
def test_a_value_is_the_same_after_the_journal(given, kept):
    fields = answer_of({"total": given}).fields
    assert fields == decode(encode(fields)) == {"total": kept}
    assert type(fields["total"]) is type(kept)


def test_a_list_of_one_object_is_that_object():
    assert answer_of([{"total": 5}]).fields == {"total": 5}


def test_reserved_keys_stand_apart_unless_they_are_asked_for():
    reply = {"total": 5, "text": "Total 5", "confidence": 0.5, "usage": "312 kWh"}
    answer = answer_of(reply, fields=("total", "usage"))
    assert answer.fields == {"total": 5, "usage": "312 kWh"}
    assert (answer.text, answer.confidence, answer.usage) == ("Total 5", Decimal("0.5"), {})


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (None, "invalid reply"),
        ("total: 5", "invalid reply"),
        ([{}, {}], "invalid reply"),
        ({"total": object()}, "invalid reply"),
        ({"total": "\ud800"}, "invalid reply"),
        ({"total": 10**5000}, "invalid reply"),
        ({"text": ["a", "b"]}, "invalid reply"),
        (nested(65), "invalid reply"),
        ({"items": [{}] * 5001}, "reply too large"),
        ({"text": "x" * 10_000_001}, "reply too large"),
        ({"error": "busy", "trace": "line 3"}, "error in reply"),
        ({"errors": [{"message": "busy"}], "data": None}, "error in reply"),
        ({"success": False, "message": "busy"}, "error in reply"),
        ({"status": "Failed", "message": "busy"}, "error in reply"),
        ({"error": {"code": 3}, "total": {"value": None, "confidence": 0}}, "error in reply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reply_that_cannot_be_judged_is_an_error(reply, kind):
    answer = answer_of(reply)
    assert (answer.error.kind, answer.fields) == (kind, {})


@pytest.mark.parametrize(
    "reply",
    [nested(64), {"items": [{}] * 5000}, {}, {"error": None}, {"error": "no date", "Total": 0}],
    ids=range(5),
)
def test_replies_just_inside_the_rules_are_answers(reply):
    assert answer_of(reply).error is None


@pytest.mark.parametrize("error", [ValueError("bad"), SystemExit(3), asyncio.CancelledError()])
def test_whatever_the_extractor_raises_is_recorded(error):
    def extract(path, names):
        raise error

    assert ask(wrapped(extract)).error.kind == f"raised {type(error).__name__}"


def test_ctrl_c_is_not_swallowed():
    def extract(path, names):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ask(wrapped(extract))


def test_an_error_message_holds_no_credential_and_no_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("ACME_API_KEY", "sk-0123456789")

    def extract(path, names):
        raise OSError(f"{path} failed\nwith sk-0123456789")

    error = ask(wrapped(extract), tmp_path / "scans" / "a.png").error
    assert error.message == "a.png failed with ***"


def test_a_coroutine_function_is_awaited():
    async def extract(path, names):
        return {"total": 5}

    assert ask(wrapped(extract)).fields == {"total": 5}


def test_every_call_shares_one_loop_even_from_a_notebook_and_after_an_exit():
    loops = []

    async def extract(path, names):
        loops.append(asyncio.get_running_loop())
        if len(loops) == 1:
            raise SystemExit
        return {"total": 5}

    async def notebook_cell():
        return [ask(wrapped(extract)).fields for _ in range(2)]

    assert asyncio.run(notebook_cell()) == [{}, {"total": 5}]
    assert loops[0] is loops[1]


def test_prices_turn_tokens_into_cost():
    options = {"input_price": 2.5, "output_price": 10}
    usage = {"input_tokens": 1000, "output_tokens": 200, "load_seconds": "long"}
    assert answer_of({"usage": usage}, **options).usage == {
        "input_tokens": 1000,
        "output_tokens": 200,
        "cost": Decimal("0.0045"),
    }


class Described:
    def describe(self):
        return {"name": "acme", "max_pages": 2, "dpi": 300, "settings": {"api_key": "hush"}}

    def prepare(self, schema):
        self.schema = schema

    def extract(self, image_path, field_list):
        return self.schema


def test_a_class_is_instantiated_described_and_prepared():
    extractor = wrapped(Described)
    column = Field("category", "text", allowed=("Food",))
    extractor.prepare((Field("items", "rows", description="Rows", columns=(column,)),))
    described, items = extractor.describe(), ask(extractor).fields["items"]
    assert (described.name, described.max_pages, described.settings) == ("acme", 2, {"dpi": 300})
    assert (items["type"], items["description"]) == ("rows", "Rows")
    assert items["columns"]["category"]["allowed"] == ["Food"]


def test_two_undescribed_extractors_differ_and_name_no_folder():
    first = wrapped(lambda path, names: {}).describe()
    second = wrapped(lambda path, names: {}).describe()
    assert first != second
    assert str(Path(__file__).parent) not in str(first)


@pytest.mark.parametrize("target", [42, lambda path: {}, sys])
def test_what_cannot_be_called_as_the_contract_says_is_refused_at_once(target):
    with pytest.raises(UsageError, match=r"extract\(image_path, field_list\)"):
        wrapped(target)


def test_time_in_the_queue_is_not_the_extractors():
    def queued(path, fields):
        time.sleep(0.3)
        return {"total_amount": 1, "usage": {"queued_seconds": 0.3}}

    assert ask(wrapped(queued)).seconds < 0.25
