"""A run without its values: what a baseline stores and a comparison pairs."""

from msgspec import field

from tallyproof.model.codec import Record
from tallyproof.model.corpus import Field
from tallyproof.model.result import Provenance, Tally
from tallyproof.model.spending import Spending
from tallyproof.model.verdicts import Outcome

ENTRY_VERSION = "1.1"
INVENTED = "x"
UNLABELLED = "-"


class EntryAnswer(Record, frozen=True, omit_defaults=True, gc=False):
    """One answer. `document` is the case's public name."""

    document: str
    locale: str
    condition: str
    repeat: int
    cer: float | None = None
    fields: dict[str, Outcome] = {}
    # Per list: a 1 or 0 for each labelled row, then a mark for each invented one.
    rows: dict[str, str] = {}
    # The same for whether each labelled row was found, and for each column's cells.
    found: dict[str, str] = {}
    cells: dict[str, dict[str, str]] = {}
    causes: dict[str, tuple[str, ...]] = {}


class EntryDocument(Record, frozen=True, omit_defaults=True, gc=False):
    """Hashes that tell whether a later run has this document, and under the same labels."""

    document: str
    locale: str
    content: str
    labels: dict[str, str] = {}
    columns: dict[str, dict[str, str]] = {}  # per list
    spelling: str | None = None  # of what its CER is measured against


class Means(Record, frozen=True):
    """Per condition."""

    cer: dict[str, float]
    fields: dict[str, Tally]
    rows: dict[str, Tally]


class Entry(Record, frozen=True, kw_only=True):
    schema_version: str
    id: str
    date: str
    reason: str | None = None  # given when it is added to a baseline file
    complete: bool
    provenance: Provenance
    text_only: bool = False  # a field is then right if the text holds it, which is far easier
    # As in the result. Such verdicts are neither recorded nor compared.
    doubts: tuple[str, ...] = ()
    thresholds: dict[str, float]
    # Format 1.0 has none of these three.
    scope: str | None = None  # a hash of how the corpus was chosen
    fields: tuple[Field, ...] = ()  # only what decides how a value is read
    documents: tuple[EntryDocument, ...] = ()
    means: Means
    spending: Spending
    answers: tuple[EntryAnswer, ...] = field(name="rows")
