"""Past each limit, the command refuses within a memory cap that the table would break."""

import gzip
import resource
import subprocess
import sys
import zipfile
from compression import zstd

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

CAP = 1500 * 2**20


def large_file(path):
    with path.open("wb") as file:
        file.truncate(5 * 10**9)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"0" * 10**7) * 200)


def zstd_bomb(path):
    path.write_bytes(zstd.compress(b"0" * 10**7) * 200)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=5) as archive:
        archive.writestr("t.csv", b"0" * 15 * 10**7)


def parquet_bomb(path):
    table = pa.table({f"c{n}": np.zeros(10**6, bool) for n in range(100)})
    with pyarrow.parquet.ParquetWriter(path, table.schema) as file:
        for _ in range(6):
            file.write(table)


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "rides"
    book.save(path)


def many_columns(path):
    path.write_text("rides," * 100_000 + "\n" + "1," * 100_000)


def many_blank_lines(path):
    path.write_text("rides," * 4000 + "\n" * 10**6)


def many_series(path):
    path.write_text("at,rides,name\n" + "".join(f"2020-01-01,1,n{n}\n" for n in range(60_000)))


def table(**columns):
    days = pd.date_range("2020", periods=30_000, freq="h")
    return lambda path: pd.DataFrame({"at": days, "rides": 1} | columns).to_csv(path, index=False)


NAMES = [f"n{number}" for number in range(30_000)]
MISTYPED = [*pd.date_range("2020", periods=29_999, freq="min"), pd.Timestamp("2920")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("write", "options", "cause"),
    [
        (large_file, "", "5 GB is over the limit of 4 GB"),
        (gzip_bomb, "", "unpacks to over"),
        (zstd_bomb, "", "unpacks to over"),
        (zip_bomb, "", "unpacks to over"),
        (parquet_bomb, "", "the limit is 500,000,000 cells"),
        (far_cell, "", "limit exceeded"),
        (many_columns, "", "the limit is 5,000"),
        (many_blank_lines, "", "the limit is 500,000,000 cells"),
        (many_series, "--series name", "60,000 series; the limit is 50,000"),
        (table(name=NAMES), "--known name", "30,000 levels; the limit is 10,000"),
        (table(at=MISTYPED), "--time at", "line 30001: 2920-01-01 00:00:00 lies"),
        (
            table(name=NAMES[:15_000] * 2),
            "--count-rows --series name",
            "limit of 75,000,000 values",
        ),
    ],
)
def test_refused_under_a_memory_cap(tmp_path, write, options, cause):
    write(path := tmp_path / "table")
    target = [] if "--count-rows" in options else ["--target", "rides"]
    done = subprocess.run(
        [sys.executable, "-m", "ridecast", "inspect", path, *target, *options.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
        capture_output=True,
        text=True,
    )
    (line,) = done.stderr.splitlines()
    assert cause in line
