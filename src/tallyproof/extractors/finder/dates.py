"""A page's dates, all read in the one order and calendar that suits them all."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property, lru_cache

from tallyproof.extractors.finder.captions import Glossary
from tallyproof.extractors.finder.page import Page
from tallyproof.locales import Profile, date_readings, find_dates
from tallyproof.locales.profile import FIELD_CAPTIONS

_ISSUED = FIELD_CAPTIONS["invoice_date"]
_OTHERS = ("due_date", "delivery_date", "return_by")
_LIKELY_YEARS = range(1990, 2060)
_LIKELY_SPAN = timedelta(days=366)

Readings = dict[str, date]  # by order


class Dates:
    def __init__(self, page: Page) -> None:
        self._page = page

    def on(self, key: str) -> date | None:
        readings = self._captioned.get(key, {})
        return readings.get(self._order) or next(iter(readings.values()), None)

    @cached_property
    def _captioned(self) -> dict[str, Readings]:
        found = {key: self._first(self._page.around(key)) for key in _OTHERS}
        taken = list(found.values())
        everywhere = (cell.text for line in self._page.lines for cell in line)
        # A till prints its date with no caption.
        found["invoice_date"] = self._first(self._page.around(*_ISSUED)) or next(
            (r for text in everywhere if (r := self._readings(text)) and r not in taken), {}
        )
        return {key: readings for key, readings in found.items() if readings}

    @cached_property
    def _order(self) -> str:
        """The locale's own, unless another reads more of the dates, or keeps them in one year."""

        def fit(order: str) -> tuple[int, bool]:
            days = [readings[order] for readings in self._captioned.values() if order in readings]
            return len(days), bool(days) and max(days) - min(days) < _LIKELY_SPAN

        return max((self._page.profile.calendar.order, "DMY", "MDY", "YMD"), key=fit)

    def _first(self, texts: Iterator[str]) -> Readings:
        return next(filter(None, map(self._readings, texts)), {})

    def _readings(self, text: str) -> Readings:
        if sum(map(str.isdigit, text)) < 3:
            return {}
        for profile in (self._page.profile, *_other_calendars(self._page.glossary)):
            for part in _dates_in(text.strip(" :"), profile):
                readings = date_readings(part, profile).items()
                if likely := {order: day for order, day in readings if day.year in _LIKELY_YEARS}:
                    return likely
        return {}


def _dates_in(text: str, profile: Profile) -> Iterator[str]:
    yield text
    yield from (text[start:end] for start, end, _ in find_dates(text, profile))


@lru_cache(maxsize=8)
def _other_calendars(glossary: Glossary) -> list[Profile]:
    """Dates need not follow the locale of the captions."""
    return [
        profile
        for profile in glossary.profiles
        if profile in glossary.own or profile.calendar.eras or profile.calendar.order == "MDY"
    ]
