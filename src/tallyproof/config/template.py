"""The tallyproof.toml that `init` writes: what was understood of a corpus, with comments."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from tallyproof.model.corpus import CONVENTIONS, NO_LOCALE, Corpus, Field
from tallyproof.schema.keys import toml_key, toml_value
from tallyproof.schema.schema import Schema
from tallyproof.schema.types import TYPES, type_of

_OPENING = """\
# Settings for tallyproof. Each flag of `tallyproof run` can be a key here.
"""
_SUGGESTIONS = """
# extractor = "python:reader.py:extract"
# min-field-accuracy = 0.95

# Below is what was understood of the labels. With it written down, no document that you add can
# change how another is scored. Correct what is wrong. A field can have:
#
#   type            {types}
#   of              the type of a list's values
#   role            net, tax, total or currency; in a row: name, amount, quantity, price or category
#   description     what a model is told of it
#   allowed         the only values that it can have, as a list
#   convention      how 1.190 or 03/04/2026 is read without a locale: ".", ",", "DMY", "MDY", "YMD"
#   match           "exact", "contains", a similarity such as 0.9, or "python:checks.py:same"
#   tolerance       how far off a number may be
#   zero-is-absent  true if 0 and no value are the same
#   ignore          true to leave it out
"""
_KEYS = ("type", "of", "role", "description", "allowed", "convention", "match")


def config_text(corpus: Corpus, flags: Mapping[str, Any]) -> str:
    """It quotes no label, so it can be committed."""
    lines = [_OPENING, *(f"{key} = {toml_value(value)}" for key, value in flags.items())]
    lines.append(_SUGGESTIONS.format(types=", ".join(TYPES)))
    for path, field in Schema(corpus.fields).paths():
        settled = replace(field, convention=field.convention or _settled(corpus, path, field))
        lines += [f"[field.{toml_key(path)}]", *_settings(settled), ""]
    for name in corpus.not_fields:
        comment = "# Taken for a note on the labelling. To score it, replace this with a type."
        lines += [f"[field.{toml_key(name)}]", comment, "ignore = true", ""]
    return "\n".join(lines)


def _settled(corpus: Corpus, path: str, field: Field) -> str | None:
    """The convention by which other labels settled one such as 05/03/2018.

    A field has none where that is the default reading, but later labels could outvote it.
    """
    type_ = type_of(field)
    if not (type_.is_day or type_.is_number):
        return None
    ways = [replace(field, convention=c) for c in CONVENTIONS if c.isalpha() == type_.is_day]
    fitting = []
    for case, document in corpus.documents().values():
        if document.locale == NO_LOCALE and (text := case.spelled.get(path)):
            read = {w.convention: type_.read_printed(text, w, None, case.currency) for w in ways}
            if len(set(read.values())) > 1:
                label = type_.read_printed(str(case.expected[path]), field, None, None)
                fitting.append({way for way, value in read.items() if value == label})
    shared = set.intersection(*fitting) if fitting else ()
    return next((way for way in CONVENTIONS if way in shared), None)


def _settings(field: Field) -> Iterator[str]:
    return (f"{key} = {toml_value(value)}" for key in _KEYS if (value := getattr(field, key)))
