"""`{"value": ..., "confidence": ...}`, the wrapper that answers and labels may put on a value."""

from collections.abc import Mapping
from typing import Any

from tallyproof.model.codec import is_number
from tallyproof.model.nesting import flatten

VALUE = "value"
CONFIDENCE = "confidence"


def has_value(raw: Any) -> bool:
    """Where one value is expected, any object with this key is a wrapper."""
    return isinstance(raw, dict) and VALUE in raw


def is_wrapper(raw: Any) -> bool:
    """Where a row or a group of fields may stand too, "value" could be one of its names."""
    return has_value(raw) and (CONFIDENCE in raw or len(raw) == 1)


def unwrap(raw: Any) -> tuple[Any, float | None]:
    """A bare or wrapped value, as the value and its confidence."""
    if not has_value(raw):
        return raw, None
    confidence = raw.get(CONFIDENCE)
    return raw[VALUE], float(confidence) if is_number(confidence) else None


def flat_fields(nested: Mapping[str, Any]) -> dict[str, Any]:
    """By dotted names. A value with its confidence is one field."""
    return flatten(nested, keep=lambda _, value: has_value(value))
