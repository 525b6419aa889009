import pandas as pd

from ridecast.reporting.tables import to_csv


def test_no_text_becomes_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", "-3", "@b", "-x", None], "n": -1.5})
    lines = to_csv(table).decode().split()
    assert lines == ["'=a,n", "'=1+1,-1.5", "-3,-1.5", "'@b,-1.5", "'-x,-1.5", ",-1.5"]
