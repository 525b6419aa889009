"""How a table is to be read. docs/settings.md explains each setting."""

import codecs
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from ridecast.settings.errors import RidecastError, repeated, require, some
from ridecast.settings.spans import parse_span

CHOICES = {
    "duplicates": ("agree", "sum", "mean"),
    "absent": ("unknown", "zero", "sparse"),
    "dates": ("day-first", "month-first", "year-first"),
    "decimal": ("point", "comma"),
}


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """What a user may say about a table on the command line. The rest can be inferred."""

    time: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    series: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    timezone: str = ""
    step: str = ""
    count_rows: bool = False
    duplicates: str = "agree"
    absent: str = ""
    missing: tuple[str | float, ...] = ()
    dates: str = ""
    decimal: str = ""
    encoding: str = ""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            allowed = (getattr(TableOptions, name), *choices)
            require(getattr(self, name) in allowed, f"{name} takes {', '.join(choices)}")
        require(parse_span(self.step or "1h", "step"), "step must be longer than 0")
        require(not (self.count_rows and self.duplicates == "mean"), "count_rows sums its rows")
        try:
            ZoneInfo(self.timezone or "UTC")
        except KeyError, ValueError, OSError:
            raise RidecastError(
                f"timezone {self.timezone!r} is not one such as Europe/Zurich"
            ) from None
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise RidecastError(f"encoding {self.encoding!r} is not one such as cp1250") from None

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that these options name. With `count_rows`, the target is not a column."""
        return self.time + (() if self.count_rows else self.target) + self.series + self.known

    @property
    def rule(self) -> str:
        """How rows of one series and step combine: "sum", "mean", or "agree" (must be equal)."""
        return "sum" if self.count_rows else self.duplicates

    @property
    def is_gathered(self) -> bool:
        """Whether rows are counted, summed or averaged into steps of a given length."""
        return bool(self.step) and self.rule != "agree"

    @property
    def fills_zeros(self) -> bool:
        return self.count_rows or self.absent in ("zero", "sparse")


@dataclass(frozen=True, kw_only=True)
class DataSettings(TableOptions):
    path: str
    unit: str = ""
    numbers: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    country: str = ""
    attributes: tuple[str, ...] = ()  # columns that are constant within a series, such as a brand
    ceiling: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            1 <= len(self.time) <= 5,
            "time must name one column; a date and an hour; a year and a month; "
            "or a year, month, day and hour",
        )
        require(self.target, "target must name a column")
        require(self.ceiling is None or self.ceiling > 0, "ceiling must be above 0")
        twice = repeated(self.target + self.covariates) or repeated(self.time + self.target)
        require(not twice, f"time, target, numbers and categories name {twice} more than once")
        for name in self.series:
            require(
                name not in self.time + self.target + self.covariates,
                f"series names {name!r}, which is also a time, a target or a covariate",
            )
        for name in self.known:
            require(
                name in self.covariates,
                f"known names {name!r}, which is not in numbers or categories",
            )
        require(
            not self.count_rows or (self.step and len(self.target) == 1 and not self.covariates),
            "count_rows needs a step and one name as the target, and takes no covariates",
        )

    @property
    def target_name(self) -> str:
        """What to call the target on an axis or in a sentence."""
        return self.unit or (some(self.target) if len(self.target) <= 3 else "demand")

    @property
    def covariates(self) -> tuple[str, ...]:
        return self.numbers + self.categories

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(super().columns + self.attributes))

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns that describe a series in the outputs: several keys, and the attributes."""
        return tuple(dict.fromkeys(self.series * (len(self.series) > 1) + self.attributes))
