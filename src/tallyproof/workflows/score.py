"""Scoring one document from two dicts."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from tallyproof.corpus.declared import load_matchers, load_schema
from tallyproof.errors import UsageError
from tallyproof.extractors.replies import make_plain, opened
from tallyproof.labels import read_case_labels
from tallyproof.model.answers import CLEAN, Call
from tallyproof.model.codec import as_json_values, exact
from tallyproof.model.corpus import NO_LOCALE, Corpus
from tallyproof.schema.overrides import read_overrides
from tallyproof.scoring.causes import attach_causes
from tallyproof.scoring.doubts import Answered, find_doubts
from tallyproof.scoring.parsed import as_case_needs, parse
from tallyproof.scoring.scores import rules_for
from tallyproof.scoring.verdicts import field_verdicts

_HERE = Path()


def score(
    expected: Any,
    got: Any,
    locale: str | None = None,
    *,
    currency: str | None = None,
    amount_tolerance: Decimal | float | str = 0,
    canonical: bool = False,
    complete_items: bool = True,
    field: Mapping[str, Mapping[str, Any]] | None = None,
    schema: Any = None,
) -> list[dict[str, Any]]:
    """One verdict per labelled field, as in result.json. `field` is as in tallyproof.toml.

    `schema` is a JSON Schema, a Pydantic model, a dataclass, or a `Schema` made of one.
    """
    settings = read_overrides(field, "field") if field else {}
    try:
        tolerance = exact(msgspec.convert(amount_tolerance, Decimal))
    except msgspec.ValidationError as error:
        raise UsageError(f"score cannot use its amount_tolerance: {error}.") from None
    if not tolerance.is_finite() or tolerance < 0:
        raise UsageError("amount_tolerance must be an amount of 0 or more.")
    labels = expected if isinstance(expected, Mapping) else make_plain(expected)
    if not isinstance(labels, Mapping):
        raise UsageError(f"score needs the labels as a dict, not {type(expected).__name__}.")
    fields, case = read_case_labels(
        labels, locale=locale, currency=currency, field=settings, schema=load_schema(schema, _HERE)
    )
    answer = opened(make_plain(got), [field.name for field in fields])
    if not isinstance(answer, dict):
        raise UsageError(f"score needs the answer's fields as a dict, not {type(got).__name__}.")
    case = msgspec.structs.replace(case, complete_items=complete_items)
    matchers = load_matchers(settings, _HERE)
    corpus = Corpus(root=_HERE, cases=(case,), fields=fields, matchers=matchers)
    call = Call(case.id, locale or NO_LOCALE, CLEAN, 0)
    rules = rules_for(corpus, case, call.locale, tolerance, canonical)
    needed = as_case_needs(fields, case)
    parsed = parse(answer, needed, rules)
    verdicts = attach_causes(list(field_verdicts(call, case, fields, parsed, rules)), corpus)
    if doubts := find_doubts([Answered(call, case, needed, parsed, rules)], settings):
        notes = {doubt.field: doubt.why for doubt in doubts}
        verdicts = [msgspec.structs.replace(v, note=notes.get(v.field, v.note)) for v in verdicts]
    plain: list[dict[str, Any]] = as_json_values(verdicts)
    return plain
