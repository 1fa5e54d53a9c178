import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

from tallyproof import locales

PROFILES = [locales.get_profile(tag) for tag in locales.profile_tags()]
CURRENCIES = sorted({profile.currency for profile in PROFILES})
every_profile = pytest.mark.parametrize("profile", PROFILES, ids=lambda profile: profile.tag)


def amounts(rng, currency):
    """Small, large, whole and negative."""
    decimals = locales.currency_decimals(currency)
    for digits in (2, 4, 6, 7, 11):
        value = Decimal(rng.randrange(10 ** (digits - 1), 10**digits)).scaleb(-decimals)
        yield from (value, -value, value // 1)


def days(rng):
    return [date(2015, 1, 1) + timedelta(rng.randrange(20 * 365)) for _ in range(60)]


def choices(profile, rng):
    """No notation, each one alone, and a few together."""
    several = rng.sample(profile.notations, min(4, len(profile.notations)))
    together = [n for i, n in enumerate(several) if not any(map(n.clashes, several[:i]))]
    return [[], *([notation] for notation in profile.notations), together]


@every_profile
def test_reading_inverts_printing_in_every_currency_and_notation(profile):
    rng = random.Random(profile.tag)
    for currency in CURRENCIES:
        for notations in choices(profile, rng):
            for value in amounts(rng, currency):
                money = rng.choice([profile, profile, None])
                text = locales.print_amount(
                    value, currency, numbers=profile, money=money, notations=notations
                )
                assert locales.read_amount(text, profile, currency) == value, text


@every_profile
def test_numbers_read_with_the_currency_presentation_of_any_other_profile(profile):
    rng = random.Random(profile.tag)
    for other in PROFILES:
        for currency in (other.currency, rng.choice(CURRENCIES)):
            for value in amounts(rng, currency):
                ours = rng.choice(choices(profile, rng))
                theirs = rng.choice(choices(other, rng))
                notations = [n for n in ours if n.convention == "numbers"]
                notations += [n for n in theirs if n.convention == "currency"]
                text = locales.print_amount(
                    value, currency, numbers=profile, money=other, notations=notations
                )
                assert locales.read_amount(text, profile, currency) == value, text


@every_profile
def test_a_printed_amount_is_found_whole_after_its_caption(profile):
    rng = random.Random(profile.tag)
    for currency in (profile.currency, "EUR", "USD", "JPY", "KWD"):
        for notations in choices(profile, rng):
            for value in amounts(rng, currency):
                text = locales.print_amount(
                    value, currency, numbers=profile, money=profile, notations=notations
                )
                line = profile.captions["total_amount"][0] + rng.choice([": ", "\t"]) + text
                found = locales.find_amounts(line, profile, currency)
                assert [(line[s.start : s.end], s.value) for s in found] == [(text, value)]


@every_profile
def test_dates_read_back_and_are_found_after_their_caption(profile):
    rng = random.Random(profile.tag)
    for notations in choices(profile, rng):
        for day in days(rng):
            text = locales.print_date(day, profile, notations)
            assert locales.read_date(text, profile) == day, text
            line = f"{profile.captions['invoice_date'][0]} {text}"
            assert [span.value for span in locales.find_dates(line, profile)] == [day], line


@every_profile
def test_quantities_and_rates_read_back(profile):
    rng = random.Random(profile.tag)
    for notations in choices(profile, rng):
        for value in map(Decimal, ["2", "-1", "0.5", "7.7", "1.125", "1500", "12345.5"]):
            for write in (locales.print_number, locales.print_percent):
                assert locales.read_number(write(value, profile, notations), profile) == value


@every_profile
def test_month_names_read_without_a_locale(profile):
    for notation in profile.notations:
        if "{mon" in notation.changes.get("date", "").lower():
            for day in (date(2026, month, 17) for month in range(1, 13)):
                assert locales.read_date(locales.print_date(day, profile, [notation])) == day


@every_profile
def test_a_notation_that_shows_on_an_amount_changes_its_text(profile):
    rng = random.Random(profile.tag)
    for notation in profile.notations:
        shown = 0
        for currency in (profile.currency, "USD"):
            for value in amounts(rng, currency):
                plain, noted = (
                    locales.print_amount(
                        value, currency, numbers=profile, money=profile, notations=notations
                    )
                    for notations in ([], [notation])
                )
                assert notation.shows_on(value, currency) == (plain != noted), (plain, notation)
                shown += plain != noted
        assert shown or notation.convention == "dates"
