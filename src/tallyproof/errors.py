"""The one exception family. A message says what is wrong, where, and what to do about it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class TallyproofError(Exception):
    """Something that stops the tool from judging. The command line turns it into exit 2."""

    detail = ""  # a traceback or a server's own message, which --verbose prints


class UsageError(TallyproofError, ValueError):
    """A flag, setting or argument that cannot be used."""


class KeywordError(UsageError, TypeError):
    """A keyword that a Python call does not take."""


class DataError(TallyproofError, ValueError):
    """A corpus, label, run or baseline that cannot be trusted. One problem per line."""


class CallError(TallyproofError):
    """One call of an extractor failed. It is recorded, and leaves the run without a verdict.

    `kind` groups like failures ("timeout", "truncated"). `fatal` means that every other call would
    fail too (a bad key, a spent quota), so the run stops. `usage` keeps what the call still cost.
    `detail` is the server's own message or a traceback. It may quote a document, so it is saved
    only in the run's private folder, with secrets masked.
    """

    def __init__(
        self,
        message: str,
        kind: str = "failed",
        *,
        fatal: bool = False,
        usage: Mapping[str, Any] | None = None,
        detail: str = "",
    ) -> None:
        super().__init__(message)
        self.detail = detail
        self.kind = kind
        self.fatal = fatal
        self.usage = dict(usage or {})


class NoTwin(TallyproofError):
    """Why a page has no true twin under an edit. The reason quotes nothing from the page."""


class IncompleteRunError(TallyproofError):
    """A run ended without a verdict. `result` is its partial result.json."""

    def __init__(self, message: str, result: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.result = result or {}


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the late import of an optional library, to say which extra installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{purpose} needs the [{extra}] extra ({error.name} is missing). "
            f'In your copy of tallyproof, run: pip install ".[{extra}]"'
        ) from error
