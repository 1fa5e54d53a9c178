"""Labels as people write them, turned into typed fields and canonical values. Pure."""

from tallyproof.labels.names import field_key, usual_field
from tallyproof.labels.printed import read_printed
from tallyproof.labels.shape import RawLabels
from tallyproof.labels.understanding import Understood, understand, understand_all

__all__ = [
    "RawLabels",
    "Understood",
    "field_key",
    "read_printed",
    "understand",
    "understand_all",
    "usual_field",
]
