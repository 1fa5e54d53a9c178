"""What `explain` found."""

from typing import Literal

from tallyproof.model.codec import Record

# unstable: asked again, the page or its control gave another outcome.
Status = Literal["confirmed", "not_reproduced", "control_fails", "unstable"]


class Suspect(Record, frozen=True, kw_only=True):
    """One failure of a run: a field of a document, or with no field, the whole call."""

    locale: str
    field: str | None
    case: str
    cause: str  # a finding's, or the kind of error


class Explanation(Suspect, frozen=True, kw_only=True):
    status: Status
    # The smallest set that reproduces the failure, and any others as small. Only if confirmed.
    conventions: tuple[str, ...] = ()
    traps: tuple[str, ...] = ()  # where the control fails too: without these, it passes
    alternatives: tuple[tuple[str, ...], ...] = ()
    other_cases: int = 0  # with that cause that failed alike in the run; with none, maybe a slip
    repro: str | None = None  # a one-case corpus: the page with those conventions, and its control
    # On that page, or on the one that decided the status.
    printed: str | None = None
    expected: str | None = None
    got: str | list[str] | None = None
    error: str | None = None


class Explained(Record, frozen=True, kw_only=True):
    schema_version: str
    run: str
    calls: int
    max_calls: int
    extractor_changes: tuple[str, ...]  # what differs from the extractor that made the run
    explanations: tuple[Explanation, ...]
    untried: tuple[Suspect, ...]  # for want of calls
