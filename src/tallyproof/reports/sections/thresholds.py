"""Each field's review threshold, and what is promised above it."""

from tallyproof.judging.review_thresholds import WHOLE_DOCUMENTS
from tallyproof.model.result import Result, Tally, Threshold
from tallyproof.phrases import listed
from tallyproof.reports import wording
from tallyproof.reports.audience import Audience
from tallyproof.reports.blocks import Item, Line, Section, Span, Table, first, note

TITLE = "Review thresholds"
_HEAD = ("field", "approve from", "cases approved", "errors", "error rate at most")


def thresholds(result: Result, audience: Audience) -> Section:
    found = result.thresholds
    if not found:
        return Section(TITLE, [])
    held = sorted((name for name in found if found[name].threshold is not None), key=whole_first)
    shown, rest = first(held, audience.rows, "Thresholds")
    rows = [_row(name, found[name]) for name in shown]
    by_reason: dict[str, list[str]] = {}
    for name in sorted(found, key=whole_first):
        if found[name].threshold is None:
            by_reason.setdefault(why_none(name, found[name]), []).append(name)
    reasons, others = first(list(by_reason), audience.rows, "Reasons")
    return Section(
        TITLE,
        [
            note(promise(next(iter(found.values())).target)),
            *([Table(_HEAD, rows)] if rows else []),
            *rest,
            *(
                Item([Span(f"None for {listed(by_reason[why])}", "warn"), f": {why}."])
                for why in reasons
            ),
            *others,
        ],
    )


def whole_first(name: str) -> bool:
    return name != WHOLE_DOCUMENTS


def promise(target: float) -> str:
    return (
        f"From each threshold up, at most {rate(target)} of answers are wrong, with 95% certainty,"
        " on documents like these. Empty answers are never approved."
    )


def rate(share: float) -> str:
    """Small rates keep their digits."""
    return f"{float(f'{share * 100:.3g}'):g}%"


def confidence(threshold: float | None) -> str:
    """With every digit: a threshold that is rounded down is not the one that was tested."""
    return repr(threshold).removesuffix(".0")


def why_none(name: str, found: Threshold) -> str:
    if found.reason == "no_labels":
        return "no document has a label for every field"
    if found.reason == "no_confidences":
        if name == WHOLE_DOCUMENTS:
            return "no answer has a value and a confidence in every field"
        return "no answer has both a value and a confidence"
    if found.more_labels is not None:
        return f"about {wording.counted(found.more_labels, 'more labelled case')} might do"
    if found.reason == "too_few_labels":
        return "it would take over 100,000 labelled cases"
    return "even confident answers are wrong too often"


def _row(name: str, found: Threshold) -> list[Line]:
    return [
        name,
        Span(confidence(found.threshold), "strong"),
        wording.with_share(Tally(found.approved, found.cases)),
        f"{found.errors:,}",
        rate(found.bound or found.target),
    ]
