"""Where compared runs agree and disagree on fields that have no label."""

from collections.abc import Sequence

from tallyproof.model.result import Tally
from tallyproof.model.runs import ComparisonRecord, JudgedRun
from tallyproof.reports import wording
from tallyproof.reports.audience import Audience
from tallyproof.reports.blocks import Line, Paragraph, Section, Span, Table, first, note
from tallyproof.reports.sections.reviewing import contrasted, label_command

_HEAD = ("field", "agree", "disputed", "agree that it is absent")


def agreement(comparison: ComparisonRecord, audience: Audience) -> Section:
    """The fields with the least agreement come first."""
    found, title = comparison.agreement, "Agreement where there is no label"
    if not found:
        return Section(title, [])
    whole = wording.total(Tally(one.agreed, one.compared) for one in found.values())
    documents = wording.counted(len({one.case for one in comparison.disputes}), "document")
    lead = f"The runs agree on {wording.with_share(whole)} fields"
    if comparison.disputes:
        lead += f", and dispute {len(comparison.disputes):,} in {documents}"
    shown, rest = first(sorted(found, key=lambda name: found[name].share), audience.rows, "Fields")
    rows: list[list[Line]] = [
        [
            name,
            wording.with_share(Tally(one.agreed, one.compared)),
            Span(f"{one.compared - one.agreed:,}", "warn" if one.share < 1 else "plain"),
            f"{one.empty:,}",
        ]
        for name in shown
        for one in [found[name]]
    ]
    width = len(_HEAD) - (not any(one.empty for one in found.values()))
    table = Table(_HEAD[:width], [row[:width] for row in rows])
    caution = note("Agreement is not accuracy: runs can share a mistake.")
    return Section(title, [Paragraph(Span(f"{lead}.", "strong")), table, *rest, caution])


def disputes(
    comparison: ComparisonRecord, runs: Sequence[JudgedRun], audience: Audience
) -> Section:
    shown, rest = first(comparison.disputes, audience.rows, "Disputes in comparison.json")
    if not shown:
        return Section("Disputes", [])
    rows: list[list[Line]] = [
        [wording.value(one.case), one.field, *contrasted(list(one.answers.values()))]
        for one in shown
    ]
    table = Table(["document", "field", *shown[0].answers], rows, figures=False)
    advice = note(f"To settle them: {label_command(runs, audience)}")
    return Section("Disputes", [table, *rest, advice])
