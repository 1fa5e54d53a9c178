"""A field's type, from its name and its labels. In doubt a label stays the text that it is."""

from functools import lru_cache

from tallyproof.schema.names import BY_PRECEDENCE, usual_roles, usual_type
from tallyproof.schema.types import TYPES
from tallyproof.schema.values import RawColumn

_TEXT = "text"
_OUTRIGHT = [type_ for type_ in BY_PRECEDENCE if type_.overrules_names]


def infer_type(name: str, labels: RawColumn, in_rows: bool) -> str:
    named = usual_type(name, in_rows)
    if named and has_plain_role(name, in_rows):
        return named
    labels = [label for label in labels if label.value is not None]
    if not labels:
        return named or _TEXT
    # No name makes an id of true and false, or an amount of 10%.
    for outright in _OUTRIGHT:
        if outright.is_shown_by(labels, named_as_text=True):
            return outright.name
    # "total_in_words" is no amount.
    if named and (TYPES[named].is_settled_by(name) or any(map(TYPES[named].fits, labels))):
        return named
    return next(t.name for t in BY_PRECEDENCE if t.is_shown_by(labels, named == _TEXT))


@lru_cache(maxsize=4096)
def has_plain_role(name: str, in_rows: bool) -> bool:
    """A "vat" may be a registration number, so the tax's names are not plain."""
    roles = usual_roles(name, in_rows)
    return bool(roles) and "tax" not in roles
