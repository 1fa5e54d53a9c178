"""The value was read well, but it is another one: picked from the page, or computed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from tallyproof.scoring.causes.page import Miss, family, is_rate
from tallyproof.scoring.causes.table import Fit, Stage

_COMPONENT = re.compile(
    "tip|gratuity|service|discount|deposit|shipping|rounding|prepayment|withholding|fee",
    re.IGNORECASE,
)
_COMMON_RATES = [
    Decimal(rate)
    for rate in "5 5.5 6 7 7.7 8 8.1 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 27".split()
]
# With fewer minor units than this, one of so many rates would fit by chance.
_TELLING_UNITS = 500
_MOST_PARTS = 8

PICKS = Stage[Miss[Decimal | str | None]]()
SUMS = Stage[Miss[Decimal]]()
FORMULAS = Stage[Miss[Decimal]]()


@PICKS.cause("other_field", "another value on the page was taken", apart="field")
def _other_field(miss: Miss[Decimal | str | None]) -> Fit:
    got = miss.got.casefold() if isinstance(miss.got, str) else miss.got
    roles = [] if got is None else miss.page.roles.get(got, [])
    if miss.role in roles:
        return False
    # Small whole numbers are everywhere, so a quantity or rate counts only within its own row.
    row = miss.role.rpartition(".")[0] + "."
    roles = [r for r in roles if r.startswith(row) or not (is_rate(r) or r.endswith(".quantity"))]
    roles.sort(key=lambda role: "." in role)
    return bool(roles) and family(roles[0])


@SUMS.cause("component", "one charge or deduction was added or left out", apart="type")
def _component(miss: Miss[Decimal]) -> Fit:
    if miss.field.role not in ("net", "total"):
        return False
    page, gap = miss.page, abs(miss.got - miss.expected)
    for role, value in page.header_numbers.items():
        if abs(value) == gap and _COMPONENT.search(role):
            return role
    fees = page.case.financial_rules.required_fees if page.case.financial_rules else ()
    if any(gap in (Decimal(fee.line_total), Decimal(fee.line_total) * fee.count) for fee in fees):
        return "a fee"
    return miss.expected > 0 and -gap in page.row_amounts.values() and "a negative row"


@SUMS.cause("partial_sum", "only some of the rates or pages were summed", apart="type")
def _partial_sum(miss: Miss[Decimal]) -> Fit:
    if miss.field.role not in ("net", "tax", "total"):
        return False
    page = miss.page
    prefix = "tax_parts." if miss.field.role == "tax" else "tax_bases."
    parts = [n for role, n in page.header_numbers.items() if role.startswith(prefix)][:_MOST_PARTS]
    subsets = (some for size in range(1, len(parts)) for some in combinations(parts, size))
    if any(sum(some) == miss.got for some in subsets):
        return "some of the tax rates"
    if page.document.page_count == 1 or not page.document.printed:
        return False
    by_page: dict[int, Decimal] = defaultdict(Decimal)
    for role, amount in page.row_amounts.items():
        by_page[page.document.printed[role].page] += amount
    return len(by_page) > 1 and miss.got in by_page.values() and "the rows of one page"


@SUMS.cause("rate_as_amount", "the tax rate was given as the tax amount")
def _rate_as_amount(miss: Miss[Decimal]) -> Fit:
    if miss.field.role != "tax" or not miss.got:
        return False
    if miss.page.rates:
        return abs(miss.got) in miss.page.rates
    net = miss.page.amount("net")
    return bool(net and abs(miss.expected / net * 100 - miss.got) < Decimal("0.05"))


@SUMS.cause("tax_rate_wrong", "another of the page's tax rates was taken")
def _tax_rate_wrong(miss: Miss[Decimal]) -> Fit:
    return is_rate(miss.role) and miss.got in miss.page.rates


@FORMULAS.cause("tax_recomputed", "the value was computed from a tax rate instead of being read")
def _tax_recomputed(miss: Miss[Decimal]) -> Fit:
    if miss.field.role not in ("net", "tax", "total"):
        return False
    unit = Decimal(1).scaleb(-miss.page.decimals)
    rates = sorted(miss.page.rates)
    if abs(miss.got) >= unit * _TELLING_UNITS or not miss.expected:
        rates += _COMMON_RATES
    for rate in filter(lambda rate: rate > 0, rates):
        for value in _computed(miss, rate / 100):
            # A formula that gives the label as well does not tell why the answer differs.
            if abs(value - miss.got) <= unit / 2 < abs(value - miss.expected):
                return f"at {rate}%"
    return False


def _computed(miss: Miss[Decimal], rate: Decimal) -> Iterator[Decimal]:
    net, total, role = miss.page.amount("net"), miss.page.amount("total"), miss.field.role
    if net is not None and role != "net":
        yield net * rate if role == "tax" else net * (1 + rate)
    if total is not None and role == "tax":
        yield from (total * rate, total - total / (1 + rate))
    if total is not None and role == "net":
        yield from (total / (1 + rate), total * (1 - rate))
