import numpy as np
import pandas as pd
import pytest

from ridecast.report.page.charts import Trace, line, line_chart
from ridecast.report.page.html import to_html


@pytest.mark.parametrize(
    ("lower", "upper", "reaches"), [(5, 20, []), (0, 900, ["900"]), (-700, 900, ["900", "-700"])]
)
def test_a_band_that_is_cut_off_is_marked_with_how_far_it_reaches(lower, upper, reaches):
    band = Trace(np.arange(3), np.array([[lower] * 3, [12, upper, 12]], float), "band95", "")
    html = to_html([line_chart("", band, line(pd.Series([10, 11, 10])))])
    assert html.count('class="cut"') == html.count("cut off") == len(reaches)
    assert all(f"It reaches {end}." in html for end in reaches)
