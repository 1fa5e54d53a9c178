"""The order in which causes are tried on one value. A later step runs only if nothing fits yet."""

from decimal import Decimal

from tallyproof.model.codec import places_of
from tallyproof.scoring.causes import dates, replays
from tallyproof.scoring.causes.computed import COMPUTED
from tallyproof.scoring.causes.context import Miss, family, is_rate, number, ymd
from tallyproof.scoring.causes.form import FINAL, FORMS, Given
from tallyproof.scoring.causes.picks import BAITS, FORMULAS, PICKS, SUMS
from tallyproof.scoring.causes.table import UNEXPLAINED, Fits
from tallyproof.scoring.causes.words import DOUBLED, EDITS, WORDS

# Among more numbers than this, a misreading of one of them would fit by chance.
_MOST_NUMBERS = 100


def explain(miss: Miss[Given]) -> Fits:
    if final := FINAL(miss):
        return final
    got = str(miss.got)
    amount = number(got) if miss.type.is_number else None
    if not isinstance(miss.expected, str):
        absent = miss.between(None, got if amount is None else amount)
        return PICKS(absent) or COMPUTED(absent) | FORMS(miss)
    spelt = miss.between(miss.expected, got)
    if doubled := DOUBLED(spelt):
        return doubled
    if amount is None:
        fits = _for_spelling(spelt, FORMS(miss))
    else:
        fits = _for_number(miss.between(Decimal(miss.expected), amount), FORMS(miss))
    return fits or {UNEXPLAINED: ""}


def _for_number(miss: Miss[Decimal], forms: Fits) -> Fits:
    if alone := replays.NOISE(miss) or (miss.row is None and BAITS(miss)):
        return alone
    fits = forms | PICKS(miss) | _misread(miss, miss.role, miss.expected)
    if miss.row is None:
        fits = fits | SUMS(miss) or COMPUTED(miss) | FORMULAS(miss) or _picked_and_misread(miss)
    elif is_rate(miss.field.name):
        fits |= SUMS(miss)
    else:
        fits = fits or COMPUTED(miss)
    return fits or _edited(miss)


def _for_spelling(miss: Miss[str], forms: Fits) -> Fits:
    fits = forms | PICKS(miss) | WORDS(miss)
    if miss.type.is_day:
        expected, got = ymd(miss.expected), ymd(miss.got)
        if expected and got and expected != got:
            fits |= dates.misread(miss.between(expected, got), is_explained=bool(fits))
        elif expected and not got:
            fits = dates.PARTS(miss) or fits
    return fits or EDITS(miss)


def would_choke(miss: Miss[Given]) -> Fits:
    """The faulty readers that could make no value at all of what is printed."""
    expected = str(miss.expected)
    if miss.type.is_day and (day := ymd(expected)):
        return dates.CHOKES(miss.between(day, day))
    if miss.type.is_money and (value := number(expected)):
        page = miss.page
        return replays.CHOKES(replays.replay(miss.role, value, value, page, page.decimals))
    return {}


def _misread(miss: Miss[Decimal], role: str, value: Decimal) -> Fits:
    """The faulty readers that turn the value with this role into what was got."""
    fits: Fits = {}
    if abs(miss.got) != abs(value):
        if not replays.could_give(value, miss.got, miss.page):
            return {}
        places = miss.page.decimals if miss.type.is_money else 0
        fits = replays.REPLAYS(replays.replay(role, value, miss.got, miss.page, places))
        if not fits:
            return {}
    return fits | replays.SIGNS(Miss(value, miss.got, role, miss.field, miss.type, miss.page))


def _picked_and_misread(miss: Miss[Decimal]) -> Fits:
    numbers = miss.page.header_numbers
    for role, value in numbers.items() if len(numbers) <= _MOST_NUMBERS else ():
        if abs(value) != abs(miss.expected) and not is_rate(role):
            fits = _misread(miss, role, value)
            # These keep so few digits that some value of the page would fit by chance.
            if fits and fits.keys().isdisjoint(("cut_at_group", "leading_digits_lost")):
                return {"other_field": family(role)} | fits
    return {}


def _edited(miss: Miss[Decimal]) -> Fits:
    places = max(places_of(miss.expected), places_of(miss.got))
    return EDITS(miss.between(f"{miss.expected:.{places}f}", f"{miss.got:.{places}f}"))
