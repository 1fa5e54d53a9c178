"""What `assert_passed` says: the gates, then each wrong field with its document."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from tallyproof.model.result import Result
from tallyproof.model.runs import ComparisonRecord, JudgedRun
from tallyproof.model.verdicts import Verdict
from tallyproof.reports import wording
from tallyproof.reports.audience import change_reader
from tallyproof.reports.blocks import item_lines, plain
from tallyproof.reports.sections import changes, misses, status

_ROWS = 20


def why_not_passed(result: Result, path_of: Callable[[Verdict], Path | None], folder: Path) -> str:
    lines = [f"{result.status}: {status.run_title(result)}", *result.problems]
    if result.passed is None:
        what = "No wrong answer" if any(gate.passed for gate in result.gates) else "Nothing"
        lines.append(f"{what} could have failed. Set a gate, such as min_field_accuracy=0.95.")
    lines += (group.message for group in result.errors[:1])
    for gate in result.gates:
        if gate.passed is False:
            lines.append(f"{gate.name}: {wording.gate_standing(gate)} ({gate.detail})")
    failed = [verdict for verdict in result.verdicts if not verdict.correct]
    for verdict in failed[:_ROWS]:
        place = wording.place(verdict.locale, verdict.condition, verdict.repeat)
        document = " ".join([str(path_of(verdict) or verdict.case), *place])
        for label, got in islice(misses.contrasts(verdict), 3):
            where, why = f"  {verdict.field} in {document}", misses.why(verdict)
            lines.append(plain([where, ": expected ", label, ", got ", got, f" ({why})"]))
    if len(failed) > _ROWS:
        lines.append(f"  and {len(failed) - _ROWS:,} more")
    return "\n".join([*lines, f"The run is in {folder}"])


def why_worse(comparison: ComparisonRecord, runs: Sequence[JudgedRun]) -> str:
    lines = list(comparison.problems)
    for difference in comparison.differences:
        if difference.regression:
            ruling = changes.lead(difference, gated=True).text
            lines.append(f"{changes.title(difference)}: {ruling}")
            changed = changes.changes(difference, change_reader(runs, _ROWS))
            lines += (f"  {plain(line)}" for line in item_lines(changed))
    return "\n".join(lines)
