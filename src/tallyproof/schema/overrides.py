"""The `[field.NAME]` tables of tallyproof.toml, which overrule what would be inferred."""

from collections.abc import Mapping
from typing import Any

import msgspec

from tallyproof.errors import UsageError
from tallyproof.model.codec import exact
from tallyproof.model.corpus import Field, Matcher
from tallyproof.model.field_settings import FieldSetting
from tallyproof.phrases import did_you_mean
from tallyproof.schema.equality import CONTAINS, EXACT
from tallyproof.schema.keys import field_key
from tallyproof.schema.types import TYPES, type_of
from tallyproof.schema.types.lists import element_of

PYTHON = "python:"
# Settings are saved as text, so a function that was passed as an object waits here under its name.
GIVEN_FUNCTIONS: dict[str, Matcher] = {}


def read_overrides(tables: Any, where: str) -> dict[str, FieldSetting]:
    if not isinstance(tables, Mapping):
        raise UsageError(f"{where} must hold a table for each field, as in [field.total].")
    return {name: _override(table, f"{where}.{name}") for name, table in tables.items()}


def _override(table: Any, where: str) -> FieldSetting:
    if isinstance(table, Mapping):
        table = {key.replace("-", "_"): value for key, value in table.items()}
        known = FieldSetting.__struct_fields__
        if unknown := next((key for key in table if key not in known), None):
            raise UsageError(f"{where}: {unknown} is not a setting.{did_you_mean(unknown, known)}")
        if callable(function := table.get("match")):
            table["match"] = _remembered(function)
        if isinstance(table.get("tolerance"), float):
            table["tolerance"] = exact(table["tolerance"])
    try:
        setting = msgspec.convert(table, FieldSetting)
    except msgspec.ValidationError as error:
        raise UsageError(f"{where}: {str(error).replace('$.', '')}.") from None
    for type_ in (setting.type, setting.of):
        if type_ and type_ not in TYPES:
            raise UsageError(f'{where}: "{type_}" is not a type. Use {", ".join(TYPES)}.')
    match, tolerance = setting.match, setting.tolerance
    if isinstance(match, str) and match not in (EXACT, CONTAINS) and not match.startswith(PYTHON):
        raise UsageError(
            f'{where}: match is "exact", "contains", a similarity such as 0.9, or a function such '
            'as "python:checks.py:same".'
        )
    if tolerance is not None and not (tolerance.is_finite() and tolerance >= 0):
        raise UsageError(f"{where}: tolerance must be a number of 0 or more.")
    return setting


def _remembered(function: Any) -> str:
    """A name for the settings, by which another process may be able to import it."""
    name = f"{PYTHON}{function.__module__}:{getattr(function, '__qualname__', 'match')}"
    if "<" in name or GIVEN_FUNCTIONS.get(name, function) is not function:
        name += f"#{id(function):x}"
    GIVEN_FUNCTIONS[name] = function
    return name


def unusable(field: Field) -> str | None:
    """Why a field cannot have the settings that it was given, if it cannot."""
    type_ = type_of(element_of(field) if type_of(field).holds_values else field)
    if (field.tolerance is not None or field.zero_is_absent) and not type_.is_number:
        return f"tolerance and zero-is-absent are for numbers, and its type is {field.type}."
    if (field.match == CONTAINS or isinstance(field.match, float)) and not type_.is_spelling:
        return f"this match is for text and ids, and its type is {field.type}."
    if field.match and field.has_rows:
        return f'a list of rows has no match. Set it on a column: [field."{field.name}.NAME"].'
    if field.convention and not (type_.is_day if field.convention.isalpha() else type_.is_number):
        return f'a field of type {field.type} cannot have the convention "{field.convention}".'
    return None


def is_ignored(path: str, by_key: Mapping[str, FieldSetting]) -> bool:
    """To ignore an object is to ignore its members."""
    parts = field_key(path).split(".") if by_key else []
    wider = (by_key.get(".".join(parts[: end + 1])) for end in range(len(parts)))
    return any(setting and setting.ignore for setting in wider)
