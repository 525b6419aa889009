"""Made-up stations, by hours."""

import numpy as np
import pandas as pd

YEAR = 8760  # hours


def stations(count: int, hours: int = YEAR) -> pd.DataFrame:
    """Counts with each station's own size, rush hours and drifting level, under one sky."""
    random, times = np.random.default_rng(0), pd.date_range("2023", periods=hours, freq="h")
    hour, is_weekend = times.hour.to_numpy(), times.day_of_week >= 5

    def wandering(memory: int, columns: int = 1) -> np.ndarray:
        noise = pd.DataFrame(random.normal(size=(hours, columns)))
        return noise.ewm(alpha=1 / memory, adjust=False).mean().to_numpy().T.clip(-0.3, 0.3)

    def peak(at: int, width: float) -> np.ndarray:
        return np.exp(-(((hour - at) / width) ** 2))

    season = -np.cos(2 * np.pi * np.arange(hours) / YEAR)
    temp = (11 + 10 * season + 5 * peak(15, 5) + 40 * wandering(72)[0]).round(1)
    rain = (20 * wandering(8)[0] - 4.5).clip(0).round(1)
    weather = np.exp(-(((temp - 22) / 22) ** 2) - 0.7 * rain)

    morning, evening, leisure = random.uniform(0.2, 2, (3, count, 1))
    workday = morning * peak(8, 1.5) + evening * peak(17, 2) + 0.4 * peak(13, 5)
    rhythm = 0.03 + np.where(is_weekend, leisure * peak(14, 4), workday)
    size = random.lognormal(3, 0.8, (count, 1)) * np.exp(3 * wandering(500, count))
    rides = random.poisson(size * rhythm * weather)
    columns = {"time": np.tile(times, count), "rides": rides.ravel()}
    columns |= {"station": np.repeat([f"Station {n}" for n in range(count)], hours)}
    return pd.DataFrame(columns | {"temp": np.tile(temp, count), "rain": np.tile(rain, count)})
