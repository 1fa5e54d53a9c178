"""What an extractor says of itself and of each document."""

from typing import Any

from tallyproof.model.codec import Record
from tallyproof.model.wrapper import flat_fields

CLEAN = "clean"
RESERVED_KEYS = ("text", "confidence", "boxes", "usage")


class Description(Record, frozen=True, kw_only=True, omit_defaults=True):
    """An extractor's identity. It holds no credential and no absolute path."""

    name: str
    engine: str | None = None  # an OCR engine; with its version, part of a baseline's key
    engine_version: str | None = None
    model: str | None = None
    digest: str | None = None  # of the model's weights, or of the user's source file
    source_digest: str | None = None  # of the user's source files, with those that they import
    settings: dict[str, Any] = {}  # what is really sent or used: pipeline, prompt hash, budgets
    deterministic: bool = False
    max_pages: int | None = None
    # Facts of the moment, such as a model's placement. They go to run.json and are no identity.
    observed: dict[str, Any] = {}


class Call(Record, frozen=True, order=True, gc=False):
    """One document, in one condition, once."""

    case: str
    locale: str
    condition: str
    repeat: int


class Failure(Record, frozen=True, omit_defaults=True):
    kind: str
    message: str
    fatal: bool = False
    # These two may quote a document or name a folder, so they stay in the run's private folder.
    detail: str = ""  # the server's own message, or a traceback
    where: str = ""  # the file and line of the user's code that raised
    # Whether what was raised shows a failure of transport, quota or server. None if nobody looked.
    outage: bool | None = None


class Answer(Record, frozen=True, kw_only=True, omit_defaults=True):
    """One line of answers.jsonl."""

    call: Call
    # As the extractor gave them: str, int, Decimal, bool, None, and lists and dicts of those.
    fields: dict[str, Any] = {}
    text: str | None = None
    confidence: Any = None  # untyped, like `boxes`: a malformed one is for a gate to report
    boxes: Any = None
    size: tuple[int, int] | None = None  # of the page that was sent, where there are boxes
    # input_tokens, output_tokens, cost, load_seconds, prompt_seconds, generation_seconds,
    # attempts, raw_output: whichever of them the extractor knows.
    usage: dict[str, Any] = {}
    error: Failure | None = None
    seconds: float = 0.0
    input_sha256: str | None = None

    @property
    def field_names(self) -> list[str]:
        return list(flat_fields(self.fields))
