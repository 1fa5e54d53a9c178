"""What a probe found, in every format but HTML."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from tallyproof.model.probes import Failures, ProbeResult, ProofPage, ProvenFinding
from tallyproof.phrases import listed
from tallyproof.reports import wording
from tallyproof.reports.blocks import Block, Item, Line, Paragraph, Section, Span, note, plain
from tallyproof.reports.fitting import Offer
from tallyproof.reports.junit import Test, tests_junit
from tallyproof.reports.markdown import markdown
from tallyproof.reports.sections import misses
from tallyproof.reports.terminal import print_report, status_line

_MESSAGE_LENGTH = 300
_PROVEN, _LEFT = "Proven findings", "What is left"
_UNPROVEN = {
    "untried": "no call was left for it",
    "unstable": "it came back, but its page or twin had different outcomes when repeated",
    "control_fails": "it came back, but its plainest twin fails in another way",
    "one_page": "it comes back on its own page, but not on like pages with other values",
}
_FEATURES = {
    "captions": "its locale's captions",
    "numbers": "its locale's numbers",
    "dates": "its locale's dates",
    "currency": "its locale's currency",
    "pdf": "being a PDF",
    "full-layout": "its full layout",
}


def print_probe(
    result: ProbeResult, console: Console, written: Sequence[Path], lines: int | None = None
) -> None:
    own = [section for section in sections(result) if section.blocks]
    offered = [
        Offer(one, urgent=not result.findings or one.title in (_PROVEN, _LEFT)) for one in own
    ]
    print_report(status_line(result.status, title(result)), offered, written, console, lines)


def probe_markdown(result: ProbeResult, *, public: bool = False) -> str:
    """The pages are generated, so only an error's message is kept from the public."""
    return markdown(result.status, title(result), sections(result, public=public))


def probe_text(result: ProbeResult) -> str:
    lines = [f"{result.status}  {title(result)}"]
    for section in sections(result):
        lines += [section.title] if section.blocks else []
        for block in section.blocks:
            if isinstance(block, Item | Paragraph):
                details = block.details if isinstance(block, Item) else ()
                lines += [f"  {plain(block.line)}", *(f"    {plain(one)}" for one in details)]
    return "\n".join(lines)


def probe_junit(result: ProbeResult) -> str:
    tests = []
    for number, finding in enumerate(result.findings, 1):
        item = _finding(finding, public=True)
        tests.append(Test(f"{number}. {finding.title}", "failure", plain(item.line), item.details))
    tests += (Test(one.title, "skipped", _UNPROVEN[one.status]) for one in result.unproven)
    problems, line = _problems(result, public=True), f"{result.status}: {title(result)}"
    return tests_junit("probe", problems, result.exit_code, tests, line)


def title(result: ProbeResult) -> str:
    return f"{result.extractor.name}: {reason(result)}"


def reason(result: ProbeResult) -> str:
    found = wording.counted(len(result.findings), "proven finding")
    calls = wording.counted(result.calls, "call")
    parts = [f"{found if result.findings else 'no proven finding'} in {calls}"]
    if result.noise:
        parts.append(f"{wording.counted(result.noise, 'failure')} counted as noise")
    if result.unsupported:
        parts.append(f"left out: {listed([one.what for one in result.unsupported])}")
    return "; ".join(parts)


def sections(result: ProbeResult, *, public: bool = False) -> list[Section]:
    findings = [_finding(finding, public=public) for finding in result.findings]
    return [Section(_PROVEN, findings), *other_sections(result, public=public)]


def other_sections(result: ProbeResult, *, public: bool = False) -> list[Section]:
    unproven = [
        Item(
            [Span(one.title, "warn"), *(f" · {fact}" for fact in facts(one))],
            [_UNPROVEN[one.status]],
        )
        for one in result.unproven
    ]
    alike = defaultdict(list)
    for one in result.unsupported:
        alike[one.why.partition(": ")[0] if public else one.why].append(one.what)
    left_out = [
        Item([Span(", ".join(names), "warn"), f" · {wording.clipped(why, _MESSAGE_LENGTH)}"])
        for why, names in alike.items()
    ]
    problems = [Paragraph(Span(text, "warn")) for text in _problems(result, public=public)]
    return [
        Section("Not proven", unproven),
        Section("Not supported, and left out", left_out),
        Section("Covered", _covered(result)),
        Section(_LEFT, problems),
    ]


def facts(failures: Failures) -> list[str]:
    return [
        listed(failures.locales),
        f"{failures.count:,} of {failures.of:,} {failures.subject}",
    ]


def meaning(failures: Failures) -> str:
    fields = f" ({listed(failures.fields)})" if failures.fields else ""
    return failures.meaning + fields


def failing(finding: ProvenFinding) -> str:
    plainest = "" if finding.twin else ", also on the plainest page"
    return f"fails {finding.page.times} times{plainest}"


def passing(finding: ProvenFinding) -> str:
    features = [_FEATURES.get(name, name) for name in finding.caused_by]
    said = f"passes without {listed(features)}"
    right, pages = finding.right_with_cause, finding.pages_with_cause
    if right and 2 * right >= pages:
        return f"{said} (not the whole cause: {right} of {pages} pages with that were right)"
    return said


def _problems(result: ProbeResult, *, public: bool) -> list[str]:
    if public and result.problems:
        return ["The probe left something open. The reason is in the job's log."]
    return list(result.problems)


def _finding(finding: ProvenFinding, *, public: bool) -> Item:
    details: list[Line] = [Span(meaning(finding), "faint")]
    details.append([f"{failing(finding)}:   ", *_values(finding.page, public=public)])
    if finding.twin:
        details.append([Span(passing(finding), "strong"), ":   ", *_values(finding.twin)])
    details.append(f"regression test for `run`: {finding.repro}")
    return Item([Span(finding.title, "bad"), *(f" · {fact}" for fact in facts(finding))], details)


def _values(page: ProofPage, *, public: bool = False) -> list[str | Span]:
    where = f"{page.locale} {Path(page.path).name}"
    if page.error and not public:
        return [Span(wording.clipped(page.error, _MESSAGE_LENGTH), "value"), f"   in {where}"]
    if page.verdict is None:
        return [where]
    line: list[str | Span] = (
        ["printed ", wording.quoted(page.printed), "   "] if page.printed else []
    )
    label, got = misses.contrasts(page.verdict)[0]
    line += [] if page.verdict.correct else ["expected ", label, "   "]
    return [*line, "got ", got, f"   for {page.verdict.field} in {where}"]


def _covered(result: ProbeResult) -> list[Block]:
    if not result.pages:
        return []
    blocks: list[Block] = [
        Item(
            f"{axis}: {one.covered} of {one.of}",
            [Span(f"not {listed(one.missing)}", "warn")] if one.missing else [],
        )
        for axis, one in result.coverage.items()
        if one.of
    ]
    blocks.append(Item(f"fields: {', '.join(result.fields)}"))
    cost = "" if result.spent.cost is None else f" Spent {result.spent}."
    return [
        *blocks,
        note(
            f"Pages: {result.pages_answered} of {result.pages}. Calls: {result.calls} of at most "
            f"{result.max_calls}. Failures that did not come back: {result.noise}.{cost}"
        ),
    ]
