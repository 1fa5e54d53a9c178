"""All that an answer says of its document, asked for or not, in a form that can be compared."""

import re
from collections.abc import Hashable
from typing import Any

from tallyproof.model.codec import encode, is_number
from tallyproof.model.wrapper import flat_fields, unwrap
from tallyproof.schema.keys import field_key, name_parts
from tallyproof.schema.locating import envelopes, holds_value, is_metadata
from tallyproof.schema.overrides import is_ignored
from tallyproof.schema.spelling import text_key
from tallyproof.scoring.scores import Scored, Scores

# Where a value is on the page changes with the page.
_GEOMETRY = {"box", "bbox", "boxes", "polygon", "coordinates", "position", "geometry", "region"}
_TILT = {"angle", "skew", "rotation"}
# Under these names only the value tells the call's clock from something that is printed.
_CLOCK = {"time", "runtime", "walltime", "ts", "timestamp", "created", "started", "finished"}
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d.*|\d+(\.\d+)? ?m?s")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)


def stated_values(scored: Scored, scores: Scores) -> dict[str, Hashable]:
    """Without nulls, and without timings, request ids and the like."""
    asked = {name: key for name, key in scored.parsed.keys().items() if key is not None}
    if scores.unasked is None:
        return dict(asked)
    fields = scored.answer.fields
    level = [fields, *envelopes(fields, scores.fields)][-1]
    known = {field_key(name) for name in scored.parsed.located.renamed.values()}
    known |= {field_key(field.name) for field in scores.fields}
    others = {
        name: _comparable(raw)
        for name, raw in flat_fields(level).items()
        if holds_value(raw) and not _is_within(name, known) and _is_of_the_document(name, raw)
        if not is_ignored(name, scores.unasked)
    }
    return others | asked


def _is_within(name: str, known: set[str]) -> bool:
    parts = field_key(name).split(".")
    return any(".".join(parts[: end + 1]) in known for end in range(len(parts)))


def _is_of_the_document(name: str, raw: Any) -> bool:
    value = unwrap(raw)[0]
    text = value.strip() if isinstance(value, str) else ""
    words = {word for part in name_parts(name) for word in part}
    if words == {"time"} and _TIME_OF_DAY.fullmatch(text):
        return True
    if is_metadata(name) or words == {"request"}:
        return False
    if words & _CLOCK and (is_number(value) or _MOMENT.fullmatch(text)):
        return False
    return not words & (_GEOMETRY | _TILT) or any(map(str.isalpha, text))


def _comparable(raw: Any) -> Hashable:
    raw = unwrap(raw)[0]
    if isinstance(raw, dict):
        own = (
            n for n, value in raw.items() if _is_of_the_document(n, value) and holds_value(value)
        )
        return frozenset((field_key(name), _comparable(raw[name])) for name in own)
    if isinstance(raw, list):
        return tuple(sorted(map(_comparable, raw), key=hash))
    if is_number(raw):
        return raw
    return text_key(raw if isinstance(raw, str) else encode(raw).decode())
