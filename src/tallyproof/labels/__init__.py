"""Labels as people write them, turned into typed fields and canonical values. Pure."""

from tallyproof.labels.inference import as_text
from tallyproof.labels.names import field_key, snake_name, usual_field, usual_fields
from tallyproof.labels.printed import read_printed
from tallyproof.labels.shape import RawLabels, Remarks, too_deep
from tallyproof.labels.understanding import understand, understand_all

__all__ = [
    "RawLabels",
    "Remarks",
    "as_text",
    "field_key",
    "read_printed",
    "snake_name",
    "too_deep",
    "understand",
    "understand_all",
    "usual_field",
    "usual_fields",
]
