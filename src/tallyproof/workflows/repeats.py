"""Repeating a run's calls when only that can tell a regression from noise."""

import logging

from msgspec.structs import replace

from tallyproof.project import ProjectFolder
from tallyproof.running.executor import Executor
from tallyproof.running.plan import most_repeats, planned_calls
from tallyproof.runs.run import Run
from tallyproof.workflows.calls import make_calls
from tallyproof.workflows.save_result import Judged, judge_run

_log = logging.getLogger("tallyproof")


def repeat_if_unsure(project: ProjectFolder, run: Run, executor: Executor) -> Judged | None:
    """The run as it was judged to decide this, if that still stands.

    All documents are repeated: to take only those that broke would bias the test.
    """
    repeats = most_repeats(run.record.repeats, run.settings, replays=run.setup.replays)
    if repeats == run.record.repeats:
        return None
    if not (judged := judge_run(project, run)).needs_repeats:
        return judged
    record = run.record
    calls = planned_calls(run.label_hashes, record.conditions, repeats)
    _log.warning(
        "Something broke against the baseline. To tell it from noise, the run goes on to %d "
        "repeats: %d more calls. --repeats fixes the number.",
        *(repeats, len(calls) - len(run.calls)),
    )
    run.begin(replace(record, repeats=repeats, finished=None), run.corpus, calls)
    if judged.stop:
        judged.stop.add_note(f"The answers so far are saved. To go on: {run.how_to_resume}")
        raise judged.stop
    make_calls(project, run, executor)
    return None
