"""Damage that sits in one corner of a table, behind another change, or comes slowly."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from data_package.dataset import Dataset
from data_package.hold_rules import signs_of_damage
from data_package.refusals import Held
from data_package.row_diff import row_diffs_between
from descriptions.model import Description
from drift.damage import samples
from table_io.table import Table
from tests.package.town import column


def sales(rows=2000, first=0):
    row = np.arange(first, first + rows)
    random = np.random.default_rng(first)
    return pd.DataFrame(
        {
            "code": [f"{n:06}" for n in row],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(row // 5, "D"),
            "region": np.array(["Alba", *"BCDEFGH"])[random.integers(0, 8, rows)],
            "buyer": [f"{n} José {'Peña ' * (n % 4)}Ruiz" for n in random.integers(0, 9999, rows)],
            "amount": random.lognormal(4, 0.6, rows).round(2),
        }
    )


def signs(before, after, key=("code",), **fields):
    def package(frame):
        table = Table.of(pa.Table.from_pandas(frame, preserve_index=False))
        columns = [{"name": name, "type": table.type_of(name)} for name in frame]
        description = Description(dataset="sales", key=key, columns=columns, **fields)
        return {"sales": Dataset.of(description, table)}

    return signs_of_damage(row_diffs_between(package(before), package(after)))


def changed(name, rows, values):
    return BASE.assign(**{name: BASE[name].mask(rows, values)})


def appended(factor):
    return pd.concat([BASE, sales(100, 2000).assign(amount=lambda t: t.amount * factor)])


BASE = sales()
ALBA, LAST, SOME = BASE.region == "Alba", BASE.index >= 1965, BASE.index % 10 < 3
GROUP = f"amount: {ALBA.sum()} rows in one group of region"
DAMAGES = {
    "group scaled": (changed("amount", ALBA, BASE.amount * 1000), f"{GROUP} were multiplied"),
    "group null": (changed("amount", ALBA, None), f"{GROUP} lost their value"),
    "group zero": (changed("amount", ALBA, 0), f"{GROUP} took one and the same value"),
    "new rows null": (appended(np.nan), "amount: 100 new rows have no value"),
    "new rows zero": (appended(0), "amount: 100 new rows hold zero"),
    "new rows small": (appended(0.01), "amount: 100 new rows are far smaller"),
    "last days lost": (BASE[~LAST], "day: 1 period had 35 rows, now none"),
    "last days null": (changed("amount", LAST, None), "amount: 35 rows in one period of day"),
    "garbled": (changed("buyer", SOME, BASE.buyer.str.replace("é", "Ã©")), "600 rows have garb"),
    "marks": (changed("buyer", SOME, BASE.buyer.str.replace("é", "?")), "600 rows have garbled"),
    "cut": (changed("buyer", SOME, BASE.buyer.str[:9]), "600 rows were cut to 9 characters"),
    "zeros": (changed("code", SOME, BASE.code.str[1:].str.lstrip("0")), "leading zeros"),
    "retyped": (BASE.assign(amount=BASE.amount.astype(str).where(SOME, None)), "amount: "),
    "renamed": (changed("amount", BASE.index > 5, None).rename(columns={"amount": "x"}), "x: "),
    "doubled": (changed("amount", SOME, BASE.amount * 2), "600 rows were multiplied"),
}


@pytest.mark.parametrize(("kind", "key"), [(k, ("code",) * (n % 2)) for n, k in enumerate(DAMAGES)])
def test_each_reason_names_the_column_and_the_count(kind, key):
    after, words = DAMAGES[kind]
    assert any(words in sign.reason for sign in signs(BASE, after, key))


def test_only_the_detail_has_the_label():
    [sign] = signs(BASE, DAMAGES["group null"][0])
    assert "where region is 'Alba'" in sign.detail and "Alba" not in sign.reason


def test_a_join_that_doubled_the_rows():
    [sign] = signs(BASE, pd.concat([BASE, BASE.assign(amount=BASE.amount + 1)]), key=())
    assert sign.reason == "sales: amount: 2,000 rows repeat another row in all but this column"


@pytest.mark.parametrize("key", [("code",), ()])
def test_a_table_that_must_be_sampled(monkeypatch, key):
    monkeypatch.setattr(samples, "MAX_ROWS", 600)
    monkeypatch.setattr(samples, "MIN_ROWS", 600)
    big = sales(3000)
    [sign] = signs(big, big.assign(amount=big.amount[:2900]), key)
    assert "in one period of day lost their value" in sign.reason
    assert signs(big, big.assign(amount=big.amount + (big.index % 50 == 0)), key) == []


def test_a_dataset_that_is_replaced_is_held_only_for_damage():
    following = sales(2000, 2000)
    assert "refresh: replace" in signs(BASE, following)[0].detail
    assert signs(BASE, following, refresh="replace") == []
    assert signs(BASE, following.assign(amount=0.0), refresh="replace")


class TestSlowly:
    def publish(self, town, rows, filled=1000, accept=None):
        heights = [1.0 + n % 7 if n * 37 % 1000 < filled else None for n in range(rows)]
        columns = column("tree", "int64"), column("height", "float64")
        data = {"tree": pa.array(range(rows)), "height": heights}
        town.add_dataset("trees", data, *columns, key=["tree"])
        return town.attempt(accept)

    def test_rows_are_held_until_a_person_accepts(self, town):
        for rows in 1000, 920, 846:
            self.publish(town, rows)
        with pytest.raises(Held, match="1,000 rows became 779 over 3 versions") as held:
            self.publish(town, 779)
        self.publish(town, 779, accept=held.value.hold.id)
        assert self.publish(town, 716).version == "1.4.0"

    def test_nulls(self, town):
        for filled in 1000, 880:
            self.publish(town, 1000, filled)
        with pytest.raises(Held, match="held a value, now 770 of 1,000 over 2 versions"):
            self.publish(town, 1000, 770)

    def test_after_versions_that_carried_no_counts(self, town):
        for rows in 1000, 920, 846:
            path = self.publish(town, rows).path / "datapackage.json"
            document = json.loads(path.read_text())
            document.pop("ridescore:past", None)
            path.write_text(json.dumps(document))
        with pytest.raises(Held, match="1,000 rows became 779 over 3 versions"):
            self.publish(town, 779)
