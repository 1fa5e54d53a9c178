"""The order in which the text reports tell of a run."""

from tallyproof.model.runs import JudgedRun
from tallyproof.reports.audience import Audience, change_reader
from tallyproof.reports.blocks import Section
from tallyproof.reports.sections import accuracy, changes, stability, verdict


def run_sections(run: JudgedRun, audience: Audience) -> list[Section]:
    result = run.result
    sections = [
        verdict.problems(result.problems, audience),
        verdict.errors(result, audience),
        verdict.cautions(run, audience),
        verdict.findings(result, audience),
        accuracy.fields(result),
        accuracy.rows(result),
        accuracy.headline(result, audience),
        accuracy.arithmetic(result, audience),
        stability.conditions(result),
        stability.documents(result, audience),
    ]
    if result.baseline:
        reader = change_reader([run] if audience.sees_values else [], audience.rows)
        sections.append(
            changes.against(f"Against {result.baseline.reference}", result.baseline, reader)
        )
    return [*sections, verdict.gates(result, audience)]
