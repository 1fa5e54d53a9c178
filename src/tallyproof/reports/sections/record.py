"""The record of a run: what it cost, what produced it, and each discrepancy."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tallyproof.model.codec import encode
from tallyproof.model.result import Result
from tallyproof.model.runs import JudgedRun
from tallyproof.model.shape import flatten
from tallyproof.model.spending import Latency, Spending
from tallyproof.model.verdicts import Verdict
from tallyproof.reports import wording
from tallyproof.reports.audience import Audience
from tallyproof.reports.blocks import Item, Line, Section, Span, Table, first

_FACT_LENGTH = 300


def _latency(latency: Latency | None) -> str | None:
    if latency is None:
        return None
    return f"{wording.seconds(latency.median)} / {wording.seconds(latency.p95)}"


def _whole(count: int | None) -> str | None:
    return None if count is None else f"{count:,}"


# Each figure is None where it is not known.
SPENDING: dict[str, Callable[[Spending], str | None]] = {
    "Time, first sight (median / p95)": lambda spent: _latency(spent.first_sight),
    "Time, repeats (median / p95)": lambda spent: _latency(spent.repeated),
    "Input tokens": lambda spent: _whole(spent.input_tokens),
    "Output tokens": lambda spent: _whole(spent.output_tokens),
    "Cost": lambda spent: None if spent.cost is None else f"{spent.cost:,.4f}",
}


def spending(run: JudgedRun) -> Section:
    figures = {name: figure(run.record.spending) for name, figure in SPENDING.items()}
    if run.record.wall_seconds:
        calls = wording.counted(len(run.answers), "call")
        figures["Whole run"] = f"{wording.seconds(run.record.wall_seconds)} for {calls}"
    items = [Item([f"{name}: ", Span(text, "strong")]) for name, text in figures.items() if text]
    return Section("Time, tokens and cost", items)


def provenance(run: JudgedRun) -> Section:
    record, made = run.record, run.result.provenance
    extractor, origin = made.extractor, record.rescored_from
    dirty = " with uncommitted changes" if record.git_dirty else ""
    facts: Mapping[str, Any] = {
        "run": record.id,
        "name": record.name,
        "started": record.started,
        "finished": record.finished or "not finished",
        "rescored from": origin and f"{origin.id} (answers {origin.answers_sha256})",
        "extractor": extractor.name,
        "engine": extractor.engine and f"{extractor.engine} {extractor.engine_version or ''}",
        "model": extractor.model,
        "digest": extractor.digest,
        "deterministic": extractor.deterministic,
        "settings": extractor.settings,
        "observed": record.observed,
        "gpu": record.gpu,
        "corpus": "generated" if made.generated else "your own documents",
        "corpus fingerprint": made.corpus_fingerprint,
        "seed": (run.corpus.recipe or {}).get("seed"),
        "fields": ", ".join(made.fields),
        "conditions": ", ".join(made.conditions),
        "repeats": made.repeats,
        "amount tolerance": made.amount_tolerance,
        "canonical answers only": made.canonical,
        "git revision": record.git_revision and record.git_revision + dirty,
        "environment": f"{made.os}, Python {made.python}",
        "tallyproof": f"{made.tallyproof}, scoring rules {made.scoring_version}",
    }
    rows: list[list[Line]] = [
        [name, Span(wording.clipped(_fact(fact), _FACT_LENGTH), "value")]
        for name, fact in flatten(facts).items()
        if fact not in (None, "")
    ]
    return Section("Provenance", [Table(["fact", "value"], rows, figures=False)])


def _fact(fact: Any) -> str:
    return fact.strip() if isinstance(fact, str) else encode(fact).decode()


def row_text(row: Mapping[str, str | None] | None) -> str | None:
    return None if row is None else "; ".join(cell for cell in row.values() if cell is not None)


def why(verdict: Verdict) -> str:
    """A failed verdict's causes, with what they add."""
    text = ", ".join(map(wording.spoken, verdict.causes or (verdict.outcome,)))
    if verdict.note:
        text += f" ({wording.clipped(verdict.note)})"
    return f"{text}; the OCR text has it" if verdict.in_text else text


def discrepancies(result: Result, audience: Audience) -> Section:
    failed = [verdict for verdict in result.verdicts if not verdict.correct]
    shown, rest = first(failed, audience.rows, "Discrepancies in result.json but")
    rows = [row for verdict in shown for row in _discrepancy(verdict)]
    table = Table(["document", "field", "expected", "got", "why"], rows, figures=False)
    return Section("Discrepancies", [table, *rest] if rows else [])


def document_name(verdict: Verdict) -> Line:
    where = wording.place(verdict.locale, verdict.condition, verdict.repeat)
    return [wording.value(verdict.case), *(f" {word}" for word in where)]


def _discrepancy(verdict: Verdict) -> Sequence[Sequence[Line]]:
    pairs: list[tuple[str | None, str | list[str] | None, str]] = [
        (row_text(pair.expected), row_text(pair.got), wording.spoken(pair.outcome))
        for pair in verdict.rows or ()
        if pair.outcome not in ("correct", "extra")
    ]
    return [
        [document_name(verdict), verdict.field, wording.value(label), wording.value(got), reason]
        for label, got, reason in pairs or [(verdict.expected, verdict.got, why(verdict))]
    ]
