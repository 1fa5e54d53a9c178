"""An answer's fields, found under their names and read by their types."""

from collections.abc import Mapping
from typing import Any

from tallyproof.labels import field_key
from tallyproof.model.codec import Record
from tallyproof.model.corpus import Field, playing
from tallyproof.model.shape import flatten
from tallyproof.scoring.values import NO_VALUE, Key, Rules, Value, read_value, unwrap

ParsedRow = dict[str, Value]


class Parsed(Record, frozen=True):
    values: dict[str, Value]
    rows: dict[str, list[ParsedRow]]
    confidences: dict[str, float]
    has_fields: bool  # whether the answer names any of the fields, even as null

    def keys(self) -> dict[str, Key]:
        """One comparable key per field, to tell whether two answers say the same."""
        keys = {name: value.key for name, value in self.values.items()}
        for name, rows in self.rows.items():
            keys[name] = (repr(sorted(map(row_order, rows))),) if rows else None
        return keys


def row_order(row: ParsedRow) -> list[str]:
    """Sorts rows by what they say, so that the order they came in cannot matter."""
    return [_key_text(value.key) for value in row.values()]


def _key_text(key: Key) -> str:
    return str(key if key is None or isinstance(key, str | tuple) else key.normalize())


def parse(answer: Mapping[str, Any], fields: tuple[Field, ...], rules: Rules) -> Parsed:
    found = _by_name(answer, fields)
    values, rows, confidences = {}, {}, {}
    for field in fields:
        raw, confidence = unwrap(found.get(field.name)) if _wraps(field, found) else (None, None)
        if confidence is not None:
            confidences[field.name] = confidence
        if field.type == "rows":
            raw = found.get(field.name) if raw is None and confidence is None else raw
            rows[field.name] = _parse_rows(raw, field, rules)
        else:
            values[field.name] = read_value(raw, field, rules)
    return Parsed(values, rows, confidences, has_fields=bool(found))


def _wraps(field: Field, found: Mapping[str, Any]) -> bool:
    """False for a lone row with a column called "value", which only looks like a wrapper."""
    raw = found.get(field.name)
    if field.type == "rows" and isinstance(raw, dict):
        return isinstance(raw.get("value"), list | dict)
    return True


def _by_name(answer: Mapping[str, Any], fields: tuple[Field, ...]) -> dict[str, Any]:
    """The answer's entries for these fields. Nesting, case and spacing of keys do not matter."""
    found = {field.name: answer[field.name] for field in fields if field.name in answer}
    if len(found) in (len(fields), len(answer)):
        return found
    wanted = {field_key(field.name): field.name for field in fields if field.name not in found}
    taken = set(found)
    rest = {key: value for key, value in answer.items() if key not in taken}
    for key, value in flatten(rest, keep=lambda name, _: field_key(name) in wanted).items():
        if name := wanted.get(field_key(key)):
            found.setdefault(name, value)
    return found


def _parse_rows(raw: Any, field: Field, rules: Rules) -> list[ParsedRow]:
    columns = field.columns
    rows = []
    for item in raw if isinstance(raw, list) else [raw]:
        if item is None or item == {} or item == "":
            continue
        if isinstance(item, dict):
            cells = _by_name(item, columns)
        else:
            cells = {playing(columns, "name") or next((c.name for c in columns), ""): item}
        row = {}
        for column in columns:
            cell = cells.get(column.name)
            if isinstance(cell, dict):
                cell = unwrap(cell)[0]
            row[column.name] = NO_VALUE if cell is None else read_value(cell, column, rules)
        rows.append(row)
    return rows
