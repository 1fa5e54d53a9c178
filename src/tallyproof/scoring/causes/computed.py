"""The value was never read: it was worked out from others, as a model that checks its sums does."""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from tallyproof.model.corpus import Role
from tallyproof.scoring.causes.context import LabelledRow, Miss, Page, ymd
from tallyproof.scoring.causes.picks import COMMON_RATES, TELLING_UNITS
from tallyproof.scoring.causes.table import Fit, Stage

_USUAL_TERMS = (7, 10, 14, 15, 21, 28, 30, 45, 60, 90)

# `expected` is None where the page lacks the value.
COMPUTED = Stage[Miss[Any]]()


@COMPUTED.cause("computed", "the value was worked out from others instead of being read")
def _computed(miss: Miss[Any]) -> Fit:
    if not isinstance(miss.got, Decimal):
        return miss.expected is None and miss.type.is_day and _from_usual_terms(miss)
    formulas = _from_the_row(miss.row, miss.field.role) if miss.row else _from_the_page(miss)
    for formula, value in formulas:
        if miss.got and value.quantize(miss.page.unit, ROUND_HALF_UP) == miss.got != miss.expected:
            return formula
    return False


def _from_usual_terms(miss: Miss[Any]) -> Fit:
    got = ymd(str(miss.got))
    if not got or not (day := got.ordinal()):
        return False
    dated = miss.page.dated
    terms = (
        (*dated[other], days)
        for days in _USUAL_TERMS
        for other in (day - days, day + days)
        if other in dated
    )
    first = min(terms, default=None)
    return first is not None and f"{first[2]} days from {first[1]}"


def _from_the_row(row: LabelledRow, role: Role | None) -> Iterator[tuple[str, Decimal]]:
    if role not in ("amount", "price") or not (quantity := row.number("quantity")) or quantity == 1:
        return
    if role == "amount" and (price := row.number("price")):
        yield "quantity times price", quantity * price
    if role == "price" and (amount := row.number("amount")):
        yield "amount by quantity", amount / quantity


def _from_the_page(miss: Miss[Any]) -> Iterator[tuple[str, Decimal]]:
    page, role = miss.page, miss.field.role
    if role not in ("net", "tax", "total"):
        return
    net, tax, total = page.amount("net"), page.amount("tax"), page.amount("total")
    if role == "total" and net and tax:
        yield "net plus tax", net + tax
    if role == "tax" and net and total:
        yield "total less net", total - net
    if role == "net" and tax and total:
        yield "total less tax", total - tax
    rows = sum(page.row_amounts.values(), Decimal(0)) if len(page.row_amounts) > 1 else None
    if role != "tax" and rows and miss.got not in page.roles:
        yield "the sum of the rows", rows
    if miss.expected is None:
        yield from _at_a_rate(miss, net or rows, total)
    elif role != "net" and (exact := _exact_tax(page)) is not None:
        yield "each rate of its base", exact + (net or 0) * (role == "total")


def _exact_tax(page: Page) -> Decimal | None:
    """What the printed rates give, where a page that rounds each row prints a little else."""
    unit, numbers = page.unit, page.header_numbers
    rates = [numbers[role] for role in sorted(numbers) if role.startswith("tax_rates.")]
    bases = [numbers[role] for role in sorted(numbers) if role.startswith("tax_bases.")]
    bases = bases or [*filter(None, [page.amount("net")])]
    if not rates or len(rates) != len(bases):
        return None
    parts = (base * rate / 100 for base, rate in zip(bases, rates, strict=True))
    exact = sum((part.quantize(unit, ROUND_HALF_UP) for part in parts), Decimal(0))
    return exact if abs(exact - (page.amount("tax") or 0)) <= unit * len(rates) else None


def _at_a_rate(
    miss: Miss[Any], net: Decimal | None, total: Decimal | None
) -> Iterator[tuple[str, Decimal]]:
    page, role = miss.page, miss.field.role
    is_telling = abs(miss.got).scaleb(page.decimals) >= TELLING_UNITS
    for rate in sorted(page.rates | (COMMON_RATES if is_telling else set())):
        share, formula = rate / 100, f"at {rate.normalize():f}%"
        if total and role in ("net", "tax"):
            yield formula, total / (1 + share) * (share if role == "tax" else 1)
        if net and role in ("tax", "total"):
            yield formula, net * (share + (role == "total"))
