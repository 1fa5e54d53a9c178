"""What a planned run will cost, for --dry-run."""

from decimal import Decimal

from tallyproof.errors import DataError
from tallyproof.extractors.options import PRICES, cost_at
from tallyproof.model.corpus import Field
from tallyproof.model.spending import Estimate
from tallyproof.project import ProjectFolder
from tallyproof.running.budget import Meter
from tallyproof.runs.run import Run
from tallyproof.workflows.plan import Plan

_RECENT_RUNS = 20
_PAGE_TOKENS = 1500
_PROMPT_TOKENS = 200
_VALUE_TOKENS = 25  # to ask for a value, and again to give it
_ROWS = 10


def estimate(project: ProjectFolder, plan: Plan) -> Estimate | None:
    """From the latest run of this extractor on this corpus, or else from the number of pages."""
    meter = Meter(plan.setup.options)
    if meter.is_free:
        return Estimate(Decimal(0), "it costs nothing") if meter.prices else None
    for folder in reversed(project.store.run_folders()[-_RECENT_RUNS:]):
        try:
            if found := _from_run(Run(folder, project.root), plan, meter):
                return found
        except (DataError, OSError):
            continue
    return _from_pages(plan, meter) if len(meter.prices) == len(PRICES) else None


def _from_run(run: Run, plan: Plan, meter: Meter) -> Estimate | None:
    then, now = run.record, plan.setup
    alike = (
        then.options
        and now.options
        and then.options["spec"] == now.options["spec"]
        and (then.corpus, then.fields) == (plan.corpus_path, now.fields)
        and run.settings.max_side == now.max_side
    )
    usages = [a.usage for a in run.answers.values() if not a.error] if alike else []
    # Today's prices may not be those of that run.
    prices = meter.prices if len(meter.prices) == len(PRICES) else {"cost": Decimal(10**6)}
    costs = [cost_at(prices, usage) for usage in usages if usage.keys() >= prices.keys()]
    if not costs:
        return None
    mean = Decimal(sum(costs)) / len(costs)
    return Estimate(mean * len(plan.calls), f"the mean of {len(costs):,} calls in run {then.id}")


def _from_pages(plan: Plan, meter: Meter) -> Estimate:
    documents, fields = plan.corpus.documents(), plan.setup.fields
    pages = sum(len(documents[call.case, call.locale][1].page_numbers) for call in plan.calls)
    question = _PROMPT_TOKENS + _VALUE_TOKENS * _values(fields, rows=1)
    answer = _VALUE_TOKENS * _values(fields, rows=_ROWS)
    tokens = {
        "input_tokens": pages * _PAGE_TOKENS + len(plan.calls) * question,
        "output_tokens": len(plan.calls) * answer,
    }
    cost = cost_at(meter.prices, tokens)
    return Estimate(
        cost,
        f"a guess of {_PAGE_TOKENS:,} tokens a page, {question:,} a prompt and {answer:,} an "
        "answer, with no reasoning; after a run with --limit 5 it uses that run's tokens",
    )


def _values(fields: tuple[Field, ...], rows: int) -> int:
    return sum(rows * len(field.columns) or 1 for field in fields)
