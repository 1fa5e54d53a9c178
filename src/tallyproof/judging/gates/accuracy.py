"""Gates on accuracy over clean documents."""

from tallyproof.judging.gates.table import Evidence, Limit, Measure, When, at_least, at_most, gate
from tallyproof.model.answers import CLEAN
from tallyproof.model.result import Offender
from tallyproof.scoring.metrics import rounded, row_metrics

_GENERATED = When(lambda evidence: evidence.scores.corpus.generated, "generated corpora")


@gate("min_field_accuracy", at_least(0.95), _GENERATED, "Per locale and field.", per_field=True)
def _field_accuracy(evidence: Evidence, limit: Limit) -> Measure:
    own, metrics = evidence.field_limits, evidence.metrics
    parts = [
        Offender(accuracy, own.get(field, limit.value), locale=locale, field=field)
        for locale, by_field in metrics.field_accuracy.items()
        for field, accuracy in by_field.items()
        if limit.value or field in own or not own
    ]
    parts += [
        Offender(rounded(tally.share), own[path], field=path)
        for field, rows in metrics.rows.items()
        for column, tally in rows.cells.items()
        if (path := f"{field}.{column}") in own
    ]
    if unscored := own.keys() - {part.field for part in parts}:
        return Measure(None, f"{min(unscored)} has a min-accuracy and is not scored")
    if not parts:
        return Measure(None, "no field is scored")
    parts.sort(key=lambda part: (part.measured or 0) - (part.limit or 0))
    over = tuple(part for part in parts if (part.measured or 0) < (part.limit or 0))
    if not (over or limit.given) and (whole := _wholly_broken(evidence)):
        return whole
    detail = "the lowest accuracy of any field in any locale" + ", for its limit" * bool(own)
    return Measure(parts[0].measured, detail, over, limit=parts[0].limit)


def _wholly_broken(evidence: Evidence) -> Measure | None:
    """A bug in a rare notation is no slip, however few pages have it."""
    findings = [
        finding
        for finding in evidence.findings
        if finding.breaks_all and not evidence.field_limits.keys() >= set(finding.fields)
    ]
    if not findings:
        return None
    names = ", ".join(dict.fromkeys(name for f in findings for name in f.breaks_all))
    offenders = dict.fromkeys(
        Offender(0.0, locale=locale, field=field)
        for finding in findings
        for locale in finding.locales
        for field in finding.fields
    )
    detail = f"accuracy on the pages with {names}, which are right in the control"
    return Measure(0.0, detail, tuple(offenders))


@gate(
    "max_locale_delta",
    at_most(0.05),
    _GENERATED,
    "Best locale minus worst.",
    optional=True,
    indirect=True,
)
def _locale_delta(evidence: Evidence, limit: Limit) -> Measure:
    accuracy = evidence.metrics.locale_accuracy
    best = max(accuracy.values(), default=0)
    parts = [
        Offender(rounded(best - share), locale=locale)
        for locale, share in accuracy.items()
        if evidence.metrics.locale_spread is not None
    ]
    detail = "the best locale's accuracy minus the worst's"
    return limit.worst(parts, detail, "fewer than two locales are scored")


@gate("max_money_error_rate", at_most(0.05), _GENERATED, "Per locale.")
def _money_error_rate(evidence: Evidence, limit: Limit) -> Measure:
    parts = _by_locale(evidence.metrics.money_error_rate)
    detail = "documents with a wrong amount, in the worst locale"
    return limit.worst(parts, detail, "no amount is scored")


@gate("max_date_swap_rate", at_most(0), _GENERATED, "Per locale.", indirect=True)
def _date_swap_rate(evidence: Evidence, limit: Limit) -> Measure:
    if not evidence.scores.gives_fields:
        return Measure(None, "the extractor gives no fields, so it cannot exchange day and month")
    parts = _by_locale(evidence.metrics.date_swap_rate)
    detail = "documents with day and month exchanged, in the worst locale"
    return limit.worst(parts, detail, "no date is scored")


@gate("min_row_recall", at_least(1), None, "Labelled rows that must be found.")
def _row_recall(evidence: Evidence, limit: Limit) -> Measure:
    parts = [
        Offender(rows.recall, field=field)
        for field, rows in evidence.metrics.rows.items()
        if rows.recall is not None
    ]
    detail = "labelled rows found with the right name and amount"
    return limit.worst(parts, detail, "no row is scored")


@gate("min_row_precision", at_least(1), None, "Given rows that must be right.")
def _row_precision(evidence: Evidence, limit: Limit) -> Measure:
    # Where labels may lack rows, an invented row cannot be told from one that they leave out.
    partial = {case.id for case in evidence.scores.corpus.cases if not case.complete_items}
    rows_of = evidence.metrics.rows
    if partial:
        verdicts = evidence.scores.verdicts
        rows_of = row_metrics(
            [v for v in verdicts if v.condition == CLEAN and v.case not in partial]
        )
    # Giving no rows at all must not be the way to pass.
    parts = [
        Offender(rows.precision or 0.0, field=field)
        for field, rows in rows_of.items()
        if rows.expected or rows.precision is not None
    ]
    detail = "the answers' rows that have the right name and amount"
    empty = "no row is scored against labels that are known to be complete"
    return limit.worst(parts, detail, empty if partial else "no row is scored")


@gate(
    "max_arithmetic_error_rate", at_most(0), None, "Answers that may fail to add up.", indirect=True
)
def _arithmetic_error_rate(evidence: Evidence, limit: Limit) -> Measure:
    checked = {
        call: any(scored.arithmetic.values())
        for call, scored in evidence.scores.answers.items()
        if call.condition == CLEAN and scored.arithmetic
    }
    if not checked:
        return Measure(None, "no answer has figures that could be added up")
    failed = tuple(Offender(case=c.case, locale=c.locale) for c, wrong in checked.items() if wrong)
    detail = f"answers that do not add up: {len(failed)} of {len(checked)}"
    return Measure(rounded(len(failed) / len(checked)), detail, failed)


def _by_locale(rates: dict[str, float]) -> list[Offender]:
    return [Offender(rate, locale=locale) for locale, rate in rates.items()]
