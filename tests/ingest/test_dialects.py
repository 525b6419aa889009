"""A table written in a random dialect reads back as it was."""

import csv
import gzip
import io
import random
import zipfile
from compression import zstd

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ridecast.series.rows import TARGET
from tests.reading import inspect

TIMES = [
    {"when": "%Y-%m-%d %H:%M:%S"},
    {"when": "%Y-%m-%dT%H:%M+05:30"},
    {"when": "%Y/%m/%d %H:%M"},
    {"when": "%d/%m/%Y %H:%M"},
    {"when": "%d.%m.%y %H:%M"},
    {"when": "%-m/%-d/%Y %-I:%M:%S %p"},
    {"when": "%a, %d %b %Y %H:%M"},
    {"when": "%B %-d, %Y %-I %p"},
    {"timestamp": "%Y%m%d%H"},
    {"date": "%Y-%m-%d", "hr": "%-H"},
    {"Date": "%d-%m-%Y", "Time": "%H.%M.%S"},
    {"date": "%Y%m%d", "start": "%I:%M %p"},
    {"year": "%Y", "month": "%-m", "day": "%-d", "hour": "%-H"},
    {"Year": "%Y", "Month": "%B", "Day": "%d", "Hour": "%H:%M"},
]
MARKS = [(".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0"), (".", "'")]
TITLES = [[], [["Rides, by hour; 2024"], []], [["Report"], ["Exported", "2024-03-01"], []]]


def made_up(seed):
    numbers = np.random.default_rng(seed)
    times = pd.date_range("2024-02-11", periods=72, freq="h")  # which reaches the 13th
    index = pd.MultiIndex.from_product([["Café Süd", "King's Cross, N"], times])
    temp = numbers.normal(3, 8, len(index)).round(1)
    columns = {
        "rides": numbers.integers(0, 30_000, len(index)) // numbers.choice([1, 100], len(index)),
        "sky": numbers.choice(["clear", "light rain; fog", "none"], len(index)),
        "temp °c": np.where(numbers.random(len(index)) < 0.2, np.nan, temp),
    }
    return pd.DataFrame(columns, index).astype({"rides": float})


def as_cells(table, chance):
    times, (point, group) = chance.choice(TIMES), chance.choice(MARKS)
    gap, is_untidy = chance.choice(["", "NA", "#N/A"]), chance.random() < 0.3

    def number(value, digits):
        marks = str.maketrans({".": point, ",": group})
        return gap if np.isnan(value) else f"{value:,.{digits}f}".translate(marks)

    def word(text):
        return chance.choice([text] * 8 + [text.upper(), f" {text} "]) if is_untidy else text

    rows = []
    for (station, time), (rides, sky, temp) in table.iterrows():
        parts = [time.strftime(layout) for layout in times.values()]
        rows += [[*parts, word(station), number(rides, 0), word(sky), number(temp, 1)]]
    case = chance.choice([str, str.upper, str.title, " {} ".format])
    return [case(name) for name in (*times, "station", *table)], rows


def as_text(header, rows, chance):
    if chance.random() < 0.2:
        header, *rows = ([*row[:1], "", *row[1:]] for row in (header, *rows))
    if chance.random() < 0.2:
        rows = [row if row[-1] else row[:-1] for row in rows]
    elif chance.random() < 0.2:
        rows = [[*row, ""] for row in rows]
    for _ in range(chance.choice([0, 0, 3])):
        rows.insert(chance.randrange(len(rows)), chance.choice([[], [""] * len(header)]))
    return [*chance.choice(TITLES), header, *rows]


def as_bytes(lines, chance):
    if (kind := chance.choice(["text"] * 4 + ["xlsx", "gzip", "zst", "zip"])) == "xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(file := io.BytesIO())
        return file.getvalue()
    dialect = {
        "delimiter": chance.choice(",;\t"),
        "lineterminator": chance.choice(["\n", "\r\n"]),
        "quoting": chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
    csv.writer(text := io.StringIO(), **dialect).writerows(lines)
    content = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    if kind == "zip":
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("export/rides.csv", content)
            archive.writestr("Readme.txt", "Rides, by the hour")
            archive.writestr("__MACOSX/._rides.csv", b"\0\5\26\7")
        return file.getvalue()
    return {"gzip": gzip.compress, "zst": zstd.compress}.get(kind, bytes)(content)


def assert_same(reading, expected):
    found = reading.table.drop(columns=" repeat").rename(columns=str.lower)
    found = found.rename(columns={TARGET: "rides"}).rename_axis([None, None])
    found = found.astype({"sky": "str"})
    pd.testing.assert_frame_equal(found, expected, check_like=True, check_index_type=False)


@pytest.mark.parametrize("seed", range(150))
def test_any_dialect_reads_back(tmp_path, seed):
    table, chance = made_up(seed), random.Random(seed)
    header, rows = as_cells(table, chance)
    if chance.random() < 0.3:
        chance.shuffle(rows)
    paths = []
    for part in chance.choice([[rows], [rows], [rows[:30], rows[30:]]]):
        paths += [tmp_path / f"{len(paths)}.dat"]
        paths[-1].write_bytes(as_bytes(as_text(header, part, chance), chance))
    assert_same(inspect(*paths), table)


@pytest.mark.parametrize("kind", ["parquet", "xlsx"])
def test_typed_files_read_back(tmp_path, kind):
    table, path = made_up(0), tmp_path / f"table.{kind}"
    rows = table.rename_axis(["station", "when"])
    if kind == "parquet":
        rows.assign(shape=b"\xff", stops=[[1]] * len(rows)).to_parquet(path)
    else:
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"note": ["Counted by loops"]}).to_excel(book, sheet_name="About")
            for station, part in rows.reset_index().groupby("station"):
                part.to_excel(book, sheet_name=station[:4], startrow=2, startcol=1, index=False)
    reading = inspect(path)
    assert_same(reading, table)
    assert reading.counts.get("other_sheets") == (1 if kind == "xlsx" else None)


@pytest.mark.parametrize("name", ["殆瘪寂焦", "é", "\u22121", "90 ℃ ✅"])
def test_utf8_is_never_taken_for_a_code_page(read, name):
    rows = made_up(0).rename({"Café Süd": name}, level=0).rename_axis(["station", "when"])
    assert name in read(rows.reset_index()).table.index


def test_another_code_page_by_name(read):
    text = "dzień,stacja,rides\n2024-01-01,Łódź,1\n2024-01-02,Łódź,2\n"
    assert "Łódź" in read(text.encode("cp1250"), encoding="cp1250", series="stacja").table.index
