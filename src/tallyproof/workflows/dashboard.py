"""A project's runs, summed up for the service's page. Figures are worded as in the reports."""

import posixpath
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from tallyproof.errors import DataError
from tallyproof.model.answers import CLEAN
from tallyproof.model.codec import digest
from tallyproof.model.result import Result, Tally
from tallyproof.model.runs import RunRecord
from tallyproof.phrases import listed
from tallyproof.reports import wording
from tallyproof.reports.sections import accuracy, stability
from tallyproof.runs.files import is_locked
from tallyproof.runs.run import Run
from tallyproof.runs.store import RECORD, REPORT, RESULT, Store, time_of

_MAX_RUNS = 100
_MAX_DOCUMENTS = 100

Row = dict[str, Any]


class _Series(NamedTuple):
    """What runs must share for a change in their figures to be the extractor's doing."""

    extractor: str
    corpus: str  # by content, however its path was spelt
    scoring: str


class _Summary(NamedTuple):
    row: Row
    documents: list[Row] | None = None  # None without a result
    series: _Series | None = None  # None where the figures leave something out


def stats(store: Store) -> dict[str, Any]:
    """The newest runs, oldest first, their trends, and the documents of the latest result."""
    folders = store.run_folders()
    summaries = [_current(folder) for folder in folders[-_MAX_RUNS:]]
    latest = None
    for row, documents, _ in summaries:
        if documents is not None:
            worst = documents[:_MAX_DOCUMENTS]
            latest = {"id": row["id"], "total": row["documents"], "documents": worst}
    runs = [summary.row for summary in summaries]
    return {"total": len(folders), "runs": runs, "trends": _trends(summaries), "latest": latest}


def report_of(store: Store, name: str) -> Path | None:
    """The name is only ever compared, so it cannot lead out of the runs' folder."""
    reports = (folder / REPORT for folder in store.run_folders() if folder.name == name)
    return next((report for report in reports if report.is_file()), None)


def _current(folder: Path) -> _Summary:
    try:
        summary = _saved(folder.resolve(), _changed(folder))
    except (DataError, OSError):
        reason = "its files are damaged, or cannot be read"
        summary = _Summary({"id": folder.name, "status": "UNREADABLE", "reason": reason})
    row = dict(summary.row)
    if row["status"] == "UNFINISHED" and is_locked(folder):
        row |= {"status": "RUNNING", "reason": "it has no result yet"}
    # A resumed run keeps the report of a result that no longer holds.
    has_report = summary.documents is not None and (folder / REPORT).is_file()
    row["report"] = f"/runs/{folder.name}/{REPORT}" if has_report else None
    return summary._replace(row=row)


def _changed(folder: Path) -> tuple[int, ...]:
    files = (folder / RECORD, folder / RESULT)
    return tuple(file.stat().st_mtime_ns for file in files if file.exists())


@lru_cache(maxsize=2 * _MAX_RUNS)
def _saved(folder: Path, changed: tuple[int, ...]) -> _Summary:
    run = Run(folder, folder)
    record = run.record
    origin = record.rescored_from
    row: Row = {
        "id": record.id,
        "name": record.name,
        "extractor": _extractor(record),
        "corpus": posixpath.normpath(record.corpus),
        "fields": [field.name for field in record.fields],
        "started": record.started,
        "rescored_from": origin and origin.id,
        "rescored": origin and time_of(folder),
        "documents": len(record.sources),
        "scope": wording.counted(len(record.sources), "document"),
    }
    if not run.has_result:
        advice = f"finish it with: {run.how_to_resume}" if run.can_resume else "start a new run"
        return _Summary(row | {"status": "UNFINISHED", "reason": f"it was stopped; {advice}"})
    result = run.result
    row |= _figures(accuracy.overall(result.metrics), result.metrics.cer.get(CLEAN)) | {
        "status": result.status,
        "reason": ". ".join([wording.status_reason(result), *result.problems[:1]]),
        "scope": wording.run_scope(result),
    }
    return _Summary(row, _documents(result), None if result.problems else _series(record, result))


def _extractor(record: RunRecord) -> str:
    name, model = record.table or record.extractor.name, record.extractor.model
    return f"{name} ({model})" if model and model not in name else name


def _figures(matched: Tally, cer: float | None) -> Row:
    share = matched.share if matched.of else None
    shown = {"accuracy": wording.percent(share), "cer": wording.cer(cer)}
    return {"accuracy": share, "cer": cer, "shown": shown}


def _documents(result: Result) -> list[Row]:
    lists = stability.wrong_lists(result)
    documents = [
        {"name": " ".join([case, *wording.place(locale, None)])}
        | {"wrong_lists": lists[case, locale, CLEAN]}
        | _figures(stability.matched(readings), stability.mean_cer(readings))
        for (case, locale), by_condition in stability.readings_by_document(result.documents).items()
        if (readings := by_condition.get(CLEAN))
    ]
    return sorted(documents, key=_standing)


def _standing(document: Row) -> tuple[float, int, float]:
    """The least accurate first. Only a document with no labelled field goes by its text."""
    cer = document["cer"] or 0
    share = 1 - cer if document["accuracy"] is None else document["accuracy"]
    return share, -document["wrong_lists"], -cer


def _series(record: RunRecord, result: Result) -> _Series:
    made = result.provenance
    fields = sorted(record.fields, key=lambda field: field.name)
    rules = made.scoring_version, made.amount_tolerance, made.canonical, result.text_only
    scoring = digest((fields, sorted(made.locales), rules))
    return _Series(_extractor(record), made.corpus_fingerprint, scoring)


def _trends(summaries: list[_Summary]) -> list[Row]:
    """Each series of two or more runs, the one that was run last first."""
    first: dict[str, str] = {}  # for each run, the one that made its calls
    points: dict[_Series, dict[str, Row]] = defaultdict(dict)
    for row, _, series in summaries:
        origin: str = row.get("rescored_from") or row["id"]
        first[row["id"]] = first.get(origin, origin)
        if series and (row["accuracy"] is not None or row["cer"] is not None):
            points[series][first[row["id"]]] = row
    places = {run: place for place, run in enumerate(first)}

    def asked(row: Row) -> tuple[str, int]:
        """Rescoring old answers does not make them the extractor's newest."""
        return row["started"], places.get(first[row["id"]], -1)

    lines = [sorted(rows.values(), key=asked) for rows in points.values() if len(rows) > 1]
    lines.sort(key=lambda rows: asked(rows[-1]), reverse=True)
    seen: Counter[str] = Counter()
    return [_trend(rows, seen) for rows in lines]


def _trend(rows: list[Row], seen: Counter[str]) -> Row:
    last = rows[-1]
    name = f"{last['extractor']} on {last['corpus']}"
    scope = [wording.counted(last["documents"], "document"), listed(last["fields"])]
    title = " · ".join([name, *scope])
    if seen[title]:
        scope.append("with other documents, labels or scoring rules than above")
    seen[title] += 1
    runs = [row["id"] for row in rows]
    return {"name": name, "scope": " · ".join(filter(None, scope)), "runs": runs}
