"""The five public tables, as published, and the settings that name their columns."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

import ridecast

SEOUL_WEATHER = [
    "Temperature(°C)",
    "Humidity(%)",
    "Wind speed (m/s)",
    "Visibility (10m)",
    "Dew point temperature(°C)",
    "Solar Radiation (MJ/m2)",
    "Rainfall(mm)",
    "Snowfall (cm)",
]
PROTOCOL = ["backtest.folds=3", "backtest.fold=28d"]


@dataclass(frozen=True)
class Table:
    file: str
    columns: dict
    read: Callable = pd.read_csv

    def settings(self, overrides=()):
        return ridecast.configure(**self.columns, overrides=[*PROTOCOL, *overrides])


def read_seoul(path):
    return pd.read_csv(path, encoding="latin-1")


def read_metro(path):
    """The file names a holiday at midnight only."""
    rows = pd.read_csv(path, keep_default_na=False)
    is_named = rows["holiday"] != "None"
    return rows.assign(holiday=is_named.groupby(rows["date_time"].str[:10]).transform("any"))


def read_zurich(path):
    """The stations with a year of rows that reach the last day."""
    rows = pd.read_csv(path)
    dates = rows.groupby("station")["date"]
    return rows[(dates.transform("size") >= 365) & (dates.transform("max") == rows["date"].max())]


TABLES = {
    "uci": Table(
        "uci/hour.csv",
        {
            "time": ["dteday", "hr"],
            "target": "cnt",
            "known": ["holiday", "workingday", "temp", "atemp", "hum", "windspeed", "weathersit"],
            "categories": "weathersit",
            "country": "US-DC",
            "timezone": "America/New_York",
        },
    ),
    "seoul": Table(
        "seoul/SeoulBikeData.csv",
        {
            "time": ["Date", "Hour"],
            "target": "Rented Bike Count",
            "known": [*SEOUL_WEATHER, "Holiday", "Functioning Day"],
            "categories": ["Holiday", "Functioning Day"],
            "country": "KR",
            "timezone": "Asia/Seoul",
        },
        read_seoul,
    ),
    "metro": Table(
        "metro/Metro_Interstate_Traffic_Volume.csv",
        {
            "time": "date_time",
            "target": "traffic_volume",
            "known": ["temp", "rain_1h", "snow_1h", "clouds_all", "holiday"],
            "country": "US-MN",
            "timezone": "America/Chicago",
        },
        read_metro,
    ),
    "melbourne": Table(
        "melbourne-ped/pedestrian.csv",
        {
            "time": "date_time",
            "target": "hourly_counts",
            "series": "sensor_name",
            "country": "AU-VIC",
            "timezone": "Australia/Melbourne",
        },
    ),
    "zurich": Table(
        "zurich-bike/StationDailyTimeSeries-Bicycle.csv",
        {
            "time": "date",
            "target": "count",
            "series": "station",
            "country": "CH-ZH",
            "horizon": "7d",
        },
        read_zurich,
    ),
}
