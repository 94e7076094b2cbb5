from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from data_package.dataset import Dataset
from data_package.descriptor import SchemaField
from data_package.site.charts import charts_of
from descriptions import Description
from table_io import Table


class TestCharts:
    @staticmethod
    def chart(values, kind="float64"):
        field = SchemaField(name="n", type="any", constraints={"required": False}, stored_as=kind)
        description = Description(dataset="d", columns=[{"name": "n", "type": kind}])
        data = pa.table({"n": pa.chunked_array([values])})
        return charts_of([field], Dataset.of(description, Table.of(data)))["n"][1]

    def test_whole_numbers_fall_evenly_into_bins(self):
        chart = self.chart(range(30))
        assert ([bar.count for bar in chart.bars], chart.ends) == ([2] * 15, ("0", "29"))

    def test_a_few_values_get_a_bar_each(self):
        bars = self.chart([25, None, 10, 25]).bars
        assert [(bar.label, bar.count) for bar in bars] == [("10", 1), ("25", 2)]

    def test_free_text_shows_its_commonest_values_and_counts_the_rest(self):
        bars = self.chart([*"zzzabcdefgh"], "string").bars
        assert (bars[0].label, bars[-1].label) == ("z", "4 others")
        assert sum(bar.count for bar in bars) == 11

    def test_dates_are_charted_from_first_to_last(self):
        chart = self.chart([date(2026, 1, 1) + timedelta(n) for n in range(9)])
        assert chart.ends == ("2026-01-01", "2026-01-09")

    def test_moments_of_one_day_are_told_apart(self):
        bars = self.chart([datetime(2026, 1, 1, hour) for hour in (8, 9)]).bars
        assert [bar.label for bar in bars] == ["2026-01-01 08:00:00", "2026-01-01 09:00:00"]

    @pytest.mark.parametrize(
        "values",
        [[-1.7e308, 1.7e308, 1, 2, 3, 4, 5, np.inf], [2**63 - n for n in range(1, 8)]],
    )
    def test_extreme_numbers_are_counted(self, values):
        assert sum(bar.count for bar in self.chart(values).bars) == 7
