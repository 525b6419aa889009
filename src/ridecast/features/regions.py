"""The country or subdivision that `data.country` names, as the holidays package knows it."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from functools import cache

import holidays

from ridecast.settings.errors import RidecastError
from ridecast.system.installed import release


@dataclass(frozen=True)
class Region:
    code: str  # as the user wrote it
    country: str
    subdivision: str | None
    years: range  # for which the package has its holidays

    def holidays(self, years: range, observed: bool = True) -> holidays.HolidayBase:
        """List the holidays of these years: as observed, or on their own dates."""
        return holidays.country_holidays(
            self.country, self.subdivision, years, expand=False, observed=observed, language="en_US"
        )

    def latest_weekend(self) -> tuple[int, ...]:
        """Return the weekdays of the weekend after its last known change. Monday is 0."""
        listed = self.holidays(range(0))
        week = (date.fromisocalendar(self.years[-1], 2, day + 1) for day in range(7))
        return tuple(day.weekday() for day in week if listed.is_weekend(day))

    def require_year(self, year: int) -> None:
        """Refuse a year for which the holidays package has no data on this region."""
        if year in self.years:
            return
        known = f"holidays {release('holidays')} has the holidays of {self.code} only"
        without = "train without holidays by leaving data.country empty"
        first, last = self.years[0], self.years[-1]
        if year < first:
            raise RidecastError(
                f"{known} from {first} on, but a forecast ends in {year}: {without}"
            )
        raise RidecastError(
            f"{known} through {last}, but a forecast lies in {year}: upgrade the holidays package, "
            f"end the table and the horizon by the end of {last}, or {without}"
        )


@cache
def find_region(code: str) -> Region:
    """Look up a code such as CH, us-dc or AU-New South Wales, in any letter case."""
    country, subdivision = re.split(r"[-_ ]|$", code.strip().upper(), maxsplit=1)
    try:
        whole = holidays.country_holidays(country)
        names = {name: name for name in whole.subdivisions} | whole.subdivisions_aliases
        codes = {_letters(name): own for name, own in names.items()}
        own = codes.get(_letters(subdivision), subdivision) or None
        listed = holidays.country_holidays(country, own)
    except (NotImplementedError, TypeError) as error:  # the second for a constant, such as SUN
        raise RidecastError(
            f"data.country={code} is no code such as CH or US-DC: {error}"
        ) from None
    return Region(code, country, own, range(listed.start_year, listed.end_year + 1))


def _letters(name: str) -> str:
    """Reduce a name to its letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.upper().casefold())))
