"""What `explain` found, for the terminal."""

from collections import defaultdict
from collections.abc import Sequence

from tallyproof.model.explanations import Explained, Explanation
from tallyproof.reports import wording
from tallyproof.reports.blocks import Block, Item, Line, Paragraph, Section, Span, note

_CONCLUSIONS = {
    "not_reproduced": "does not reproduce: the same page did not fail in that way again",
    "control_fails": "the control fails too, also without its traps",
    "unstable": "not confirmed: the same page had different outcomes when it was repeated",
}


def explanation_sections(explained: Explained) -> list[Section]:
    alike: dict[tuple[object, ...], list[Explanation]] = defaultdict(list)
    for e in explained.explanations:
        alike[e.cause, e.locale, e.case, e.status, e.conventions + e.traps, e.alternatives].append(
            e
        )
    blocks: list[Block] = [_item(group) for group in alike.values()]
    if untried := explained.untried:
        limit = "--max-calls" if explained.calls >= explained.max_calls else "--max-cost"
        locales = ", ".join(dict.fromkeys(suspect.locale for suspect in untried))
        blocks.append(Paragraph(Span(f"More is left to try in {locales}. Raise {limit}.", "warn")))
    if changes := explained.extractor_changes:
        names = ", ".join(map(wording.spoken, changes))
        blocks.append(Paragraph(Span(f"The extractor has changed since the run: {names}.", "warn")))
    if not blocks:
        blocks.append(Paragraph("Nothing to explain: no clean page failed."))
    else:
        blocks.append(note(f"Calls made: {explained.calls} of at most {explained.max_calls}."))
    return [Section(f"Experiments on run {explained.run}", blocks)]


def _item(group: Sequence[Explanation]) -> Item:
    first = group[0]
    fields = ", ".join(each.field for each in group if each.field)
    subject = " · ".join(filter(None, [wording.spoken(first.cause), first.locale, fields]))
    details: list[Line] = [_example(first)]
    if first.repro:
        details.append(f"page and control: {first.repro}")
    line: list[str | Span] = [f"{subject} · ", _conclusion(first)]
    if first.status == "confirmed" and not any(each.other_cases for each in group):
        line.append(Span(" · in this case only, so it may be a slip", "warn"))
    return Item(line, details)


def _conclusion(explanation: Explanation) -> Span:
    if explanation.status != "confirmed":
        return Span(_CONCLUSIONS[explanation.status], "warn")
    if explanation.traps:
        return Span(f"caused by the trap {' or '.join(explanation.traps)}", "strong")
    sets = [explanation.conventions, *explanation.alternatives]
    named = [" and ".join(kept) + (" together" if len(kept) > 1 else " alone") for kept in sets]
    return Span(f"caused by {', or by '.join(named)}", "strong")


def _example(explanation: Explanation) -> Line:
    line: list[str | Span] = [f"case {explanation.case}"]
    if explanation.error:
        return [*line, "   ", Span(explanation.error, "value")]
    if explanation.field is None:
        return [*line, "   the call succeeded"]
    if explanation.printed:
        line += ["   printed ", wording.quoted(explanation.printed)]
    label, got = wording.value(explanation.expected), wording.value(explanation.got)
    return [*line, "   expected ", label, "   got ", got]
