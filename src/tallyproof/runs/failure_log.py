"""failures.log: the tracebacks and servers' own messages, which no report or result holds."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from tallyproof.model.answers import Answer, Call, Failure
from tallyproof.phrases import listed
from tallyproof.runs.files import write_private

_NAMED_CALLS = 3


def save_failure_log(path: Path, answers: Iterable[Answer]) -> None:
    """Each different failure once. With none that has a detail, there is no file."""
    alike: dict[Failure, list[Call]] = defaultdict(list)
    for answer in answers:
        if answer.error and answer.error.detail:
            alike[answer.error].append(answer.call)
    if alike:
        write_private(path, "\n".join(_entry(*both) for both in alike.items()).encode())
    else:
        path.unlink(missing_ok=True)


def _entry(failure: Failure, calls: list[Call]) -> str:
    names = [f"{call.case} ({call.locale}, {call.condition})" for call in calls]
    return (
        f"== {failure.kind}: {listed(names, _NAMED_CALLS)}\n{failure.message}\n\n{failure.detail}\n"
    )
