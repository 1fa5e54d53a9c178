"""The review queue, and how many errors a confidence threshold would send to it."""

from tallyproof.model.answers import CLEAN
from tallyproof.model.result import Result, Tally
from tallyproof.reports import wording
from tallyproof.reports.audience import Audience
from tallyproof.reports.blocks import Line, Section, Span, Table, first, note
from tallyproof.reports.review import is_doubted, queued
from tallyproof.reports.sections import misses

_THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def thresholds(result: Result, min_confidence: float) -> Section:
    title = "What a review threshold would catch"
    clean = [verdict for verdict in result.verdicts if verdict.condition == CLEAN]
    if all(verdict.confidence is None for verdict in clean):
        return Section(title, [])
    errors = [verdict for verdict in clean if not verdict.correct]
    rows: list[list[Line]] = []
    for threshold in sorted({*_THRESHOLDS, min_confidence}):
        reviewed = sum(is_doubted(verdict, threshold) for verdict in clean)
        caught = sum(is_doubted(verdict, threshold) for verdict in errors)
        name = f"{threshold:g}"
        rows.append(
            [
                Span(f"{name} (this run)", "strong") if threshold == min_confidence else name,
                wording.with_share(Tally(reviewed, len(clean))),
                wording.with_share(Tally(caught, len(errors))),
                f"{len(errors) - caught:,}",
            ]
        )
    head = ["review below", "fields to review", "errors caught", "errors let through"]
    blind = sum(verdict.confidence is None for verdict in errors)
    text = f"Errors that came with no confidence, which no threshold catches: {blind:,}."
    return Section(title, [Table(head, rows), *([note(text)] if blind else [])])


def queue(result: Result, min_confidence: float, audience: Audience) -> Section:
    entries = list(queued(result, min_confidence))
    shown, rest = first(entries, audience.rows, "Entries of review-queue.json")
    rows: list[list[Line]] = []
    for verdict in shown:
        reasons = [] if verdict.correct else [misses.why(verdict)]
        if is_doubted(verdict, min_confidence):
            reasons.append(f"confidence {verdict.confidence:.3g}")
        values = misses.contrasts(verdict)[0]
        rows.append([misses.document_name(verdict), verdict.field, *values, "; ".join(reasons)])
    table = Table(misses.HEAD, rows, figures=False)
    return Section("Review queue", [table, *rest] if rows else [])
