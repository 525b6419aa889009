import pandas as pd

from ridecast.report.csv_files import to_csv


def test_no_text_becomes_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", "-3", "@b", "-x", None], "n": -1.5})
    lines = to_csv(table).decode().split()
    assert lines == ["'=a,n", "'=1+1,-1.5", "-3,-1.5", "'@b,-1.5", "'-x,-1.5", ",-1.5"]


def test_a_table_reads_back(tmp_path):
    names = ["a,b", 'the "x"', "=1+1", "007", "NA", "two\nlines"]
    values = [1 / 3, -2e-9, 123456789012.0, 0.0, float("nan"), 7.0]
    times = pd.date_range("2024-10-27", periods=6, freq="h", tz="Europe/Zurich")
    table = pd.DataFrame({"series": names, "time": times, "a,b": values})
    (path := tmp_path / "t.csv").write_bytes(to_csv(table))
    expected = table.assign(time=times.tz_localize(None))
    found = pd.read_csv(path, dtype={"series": str}, keep_default_na=False, na_values="")
    found["time"] = pd.to_datetime(found["time"].str[:19])
    pd.testing.assert_frame_equal(found, expected.replace("=1+1", "'=1+1"), rtol=1e-9)
    assert b"02:00:00+01:00,0\n" in path.read_bytes()
