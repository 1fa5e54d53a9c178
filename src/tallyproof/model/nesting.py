"""Nested objects as dotted names: the one flattening that labels and answers share."""

from collections.abc import Callable, Mapping
from typing import Any

MAX_DEPTH = 64
MAX_ROWS = 5000
MAX_FIELDS = 20_000


def flatten(
    nested: Mapping[str, Any],
    keep: Callable[[str, Mapping[str, Any]], bool] = lambda name, value: False,
    prefix: str = "",
) -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`. Lists stay whole, and so do objects that `keep` names."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict) and not keep(name, value):
            flat.update(flatten(value, keep, f"{name}."))
        else:
            flat[name] = value
    return flat
