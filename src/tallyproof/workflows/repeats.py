"""Repeating a run's calls when only that can tell a fault from noise."""

import logging

from msgspec.structs import replace

from tallyproof.project import ProjectFolder
from tallyproof.running.executor import Executor
from tallyproof.running.plan import most_repeats, planned_calls, where_noise_may_fail
from tallyproof.runs.run import Run
from tallyproof.workflows.calls import make_calls
from tallyproof.workflows.save_result import Judged, judge_run

_log = logging.getLogger("tallyproof")


def repeat_if_unsure(project: ProjectFolder, run: Run, executor: Executor) -> Judged | None:
    """The run as it was judged to decide this, if that still stands.

    All documents are repeated: to take only those that broke would bias the test.
    """
    planned, conditions = run.record.repeats, run.record.conditions
    repeats = most_repeats(planned, run.settings, run.corpus, conditions, replays=run.setup.replays)
    if repeats == planned:
        return None
    if not (judged := judge_run(project, run)).needs_repeats:
        return judged
    calls = planned_calls(run.label_hashes, conditions, repeats)
    _log.warning(
        "Something broke %s. To tell it from noise, the run goes on to %d "
        "repeats: %d more calls. Pass --repeats to set the number yourself.",
        *(
            where_noise_may_fail(run.settings, run.corpus, conditions),
            repeats,
            len(calls) - len(run.calls),
        ),
    )
    run.begin(replace(run.record, repeats=repeats, finished=None), run.corpus, calls)
    if judged.stop:
        judged.stop.add_note(f"The answers so far are saved. To go on: {run.how_to_resume}")
        raise judged.stop
    make_calls(project, run, executor)
    return None
