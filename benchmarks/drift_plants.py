"""The kinds of damage that `drift_damage` plants in a real refresh.

Each function returns the versions that follow the earlier table, the last of them damaged, or
raises `Unsuitable` if the table has no column to plant it in.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import shapely
from pandas.api import types

FEWEST_VALUES = 5
"""Damage is planted in a column with this many different values, and on at least as many rows."""
Versions = list[pd.DataFrame]


class Unsuitable(Exception):
    pass


@dataclass
class Refresh:
    before: pd.DataFrame
    after: pd.DataFrame
    key: list[str]
    random: np.random.Generator

    def column(self, suits: Callable[[pd.Series], object]) -> str:
        """Return a random column that suits in both versions."""
        shared = self.after.columns.intersection(self.before.columns)
        names = [n for n in shared if suits(self.before[n]) and suits(self.after[n])]
        if not names:
            raise Unsuitable
        return str(self.random.choice(names))

    def measure(self, rows: object = slice(None)) -> str:
        """Return a column of numbers outside the key that is mostly filled, and not with zeros."""
        return self.column(
            lambda c: (
                c.dtype.kind in "if"
                and c.name not in self.key
                and (c.fillna(0) != 0).mean() > 0.8
                and self.after[c.name][rows].nunique() >= FEWEST_VALUES
            )
        )

    def group(self, share: float = 0.12) -> pd.Series:
        """Return the rows of the category that is nearest to that share of the table."""
        name = self.column(lambda c: _is_text(c) and 3 <= c.nunique() <= min(50, len(c) / 5))
        shares = self.after[name].value_counts() / len(self.after)
        label = (shares - share).abs().idxmin()
        if min((each[name] == label).sum() for each in (self.before, self.after)) < FEWEST_VALUES:
            raise Unsuitable
        return self.after[name] == label

    def dates(self) -> str:
        return self.column(lambda c: c.dtype.kind == "M" and c.nunique() >= 30)

    def some(self, share: float) -> np.ndarray:
        return self.random.random(len(self.after)) < share

    def changed(self, name: str, rows: object, values: object) -> Versions:
        column = self.after[name]
        column = column.astype(float) if column.dtype.kind == "i" else column
        return [self.before, self.after.assign(**{name: column.mask(rows, values)})]


def _is_text(column: pd.Series) -> bool:
    return types.infer_dtype(column) == "string"


def scaled(refresh: Refresh, rows: object, factor: float | np.ndarray) -> Versions:
    name = refresh.measure(rows)
    return refresh.changed(name, rows, refresh.after[name] * factor)


def appended(refresh: Refresh, factor: float, days: int = 365) -> Versions:
    """Hold back the last days, or the last tenth of the dates, and append them damaged."""
    dates = refresh.after[refresh.dates()]
    new = dates > max(dates.max() - pd.Timedelta(days=days), dates.quantile(0.9))
    return [refresh.after[~new], scaled(refresh, new, factor)[1]]


def last_days(refresh: Refresh) -> pd.Series:
    """Return the rows from the seventh-last date that was published."""
    name = refresh.dates()
    return refresh.after[name] >= refresh.before[name].drop_duplicates().nlargest(7).min()


def spoiled(refresh: Refresh, spoil: Callable[[str], str], share: float = 0.5) -> Versions:
    def suits(column: pd.Series) -> bool:
        texts = column.dropna().drop_duplicates() if _is_text(column) else []
        return sum(spoil(text) != text for text in texts) >= 2 * FEWEST_VALUES

    name = refresh.column(suits)
    return refresh.changed(name, refresh.some(share), refresh.after[name].map(spoil, "ignore"))


def unpadded(refresh: Refresh) -> Versions:
    """Write a column of whole numbers as padded codes, and strip half of them."""
    name = refresh.column(lambda c: c.dtype.kind == "i" and c.min() >= 0 and c.nunique() >= 20)
    plain = refresh.after[name].astype(str)
    width = plain.str.len().max() + 1
    before = refresh.before.assign(**{name: refresh.before[name].astype(str).str.zfill(width)})
    return [
        before,
        refresh.after.assign(**{name: plain.str.zfill(width).mask(refresh.some(0.5), plain)}),
    ]


def reshaped(refresh: Refresh, suffix: str, change: Callable[[pd.Series], pd.Series]) -> Versions:
    name = refresh.measure()
    after = refresh.after.assign(**{name: change(refresh.after[name])})
    return [refresh.before, after.rename(columns={name: name + suffix})]


def doubled(refresh: Refresh, share: float = 1) -> Versions:
    name = refresh.measure()
    copy = refresh.after.assign(**{name: refresh.after[name] + 1})
    return [refresh.before, pd.concat([refresh.after, copy[refresh.some(share)]])]


def late(refresh: Refresh, hours: int) -> Versions:
    name = refresh.dates()
    return refresh.changed(name, refresh.some(1), refresh.after[name] + pd.Timedelta(hours=hours))


def mapped(refresh: Refresh, change: Callable[[pd.Series], object]) -> Versions:
    name = refresh.measure()
    return refresh.changed(name, refresh.some(1), change(refresh.after[name]))


def swapped(refresh: Refresh) -> Versions:
    one, other, after = refresh.measure(), refresh.measure(), refresh.after
    if after[one].equals(after[other]):
        raise Unsuitable
    return [refresh.before, after.assign(**{one: after[other], other: after[one]})]


def slowly(refresh: Refresh, nulls: bool) -> Versions:
    """Lose 8% of the rows, or of one column's values, in each of ten versions."""
    table, luck = refresh.after, refresh.random.random(len(refresh.after))
    if len(table) < 50:
        raise Unsuitable
    name = refresh.measure() if nulls else ""
    kept = [luck < 0.92**week for week in range(11)]
    return [table.assign(**{name: table[name].where(k)}) if nulls else table[k] for k in kept]


def moved(refresh: Refresh, move: Callable[[np.ndarray], np.ndarray]) -> Versions:
    """Give each key a point within one degree, since the tables have no geometry."""

    def points(table: pd.DataFrame) -> np.ndarray:
        rows = table[refresh.key or list(table)].astype(str)
        keys = pd.util.hash_pandas_object(rows, index=False).to_numpy() % 2**32
        return np.column_stack([4 + keys % 2**16 / 2**16, 50 + keys // 2**16 / 2**16])

    sides = (refresh.before, points(refresh.before)), (refresh.after, move(points(refresh.after)))
    return [table.assign(geometry=shapely.to_wkb(shapely.points(at))) for table, at in sides]


def _mojibake(text: str) -> str:
    return text.encode().decode("cp1252", "replace")


PARTIAL: dict[str, Callable[[Refresh], Versions]] = {
    "One group times 1,000": lambda r: scaled(r, r.group(), 1000),
    "One group null": lambda r: scaled(r, r.group(), np.nan),
    "One group zero": lambda r: scaled(r, r.group(), 0),
    "One group lost": lambda r: [r.before, r.after[~r.group()]],
    "An appended period null": partial(appended, factor=np.nan),
    "An appended period zero": partial(appended, factor=0),
    "An appended period a hundredth": partial(appended, factor=0.01),
    "The last seven dates lost": lambda r: [r.before, r.after[~last_days(r)]],
    "The last seven dates null": lambda r: scaled(r, last_days(r), np.nan),
    "Half of a text column mojibake": partial(spoiled, spoil=_mojibake),
    "Half with `?` for accents": partial(
        spoiled, spoil=lambda t: t.encode("ascii", "replace").decode()
    ),
    "Half cut to 8 characters": partial(spoiled, spoil=lambda text: text[:8]),
    "Half without leading zeros": unpadded,
    "Retyped and emptied": lambda r: reshaped(r, "", lambda c: c.astype(str).where(r.some(0.1))),
    "Renamed and emptied": lambda r: reshaped(r, " new", lambda c: c.where(r.some(0.1))),
    "Renamed and times 1,000": lambda r: reshaped(r, " new", lambda c: c * 1000),
    "Doubled, with one column differing": doubled,
    "30% of the numbers doubled": lambda r: scaled(r, r.some(0.3), 2),
    "Every date a day late": partial(late, hours=24),
    "8% of the rows lost, ten times": partial(slowly, nulls=False),
    "8% of the values lost, ten times": partial(slowly, nulls=True),
}
VARIANTS: dict[str, Callable[[Refresh], Versions]] = {
    "A group of 3% times 10": lambda r: scaled(r, r.group(0.03), 10),
    "A group of 30% from miles to km": lambda r: scaled(r, r.group(0.3), 1.609344),
    "An appended week null": partial(appended, factor=np.nan, days=7),
    "An appended month times 10": partial(appended, factor=10, days=30),
    "The last seven dates zero": lambda r: scaled(r, last_days(r), 0),
    "A fifth cut to 20 characters": partial(spoiled, spoil=lambda text: text[:20], share=0.2),
    "All cut to 5 characters": partial(spoiled, spoil=lambda text: text[:5], share=1),
    "Renamed and times 0.3048": lambda r: reshaped(r, " new", lambda c: c * 0.3048),
    "Retyped and times 100": lambda r: reshaped(r, "", lambda c: (c * 100).map(str, "ignore")),
    "30% of the rows twice, with one column differing": partial(doubled, share=0.3),
    "15% of the numbers tripled": lambda r: scaled(r, r.some(0.15), 3),
    "Every date five hours early": partial(late, hours=-5),
    "A column from Celsius to Fahrenheit": partial(mapped, change=lambda c: c * 1.8 + 32),
    "A column shuffled": lambda r: mapped(r, lambda c: r.random.permutation(c.to_numpy())),
    "Two columns swapped": swapped,
}
GROSS: dict[str, Callable[[Refresh], Versions]] = {
    "Cut after a third of its rows": lambda r: [r.before, r.after[: len(r.after) // 3]],
    "Four rows in five lost": lambda r: [r.before, r.after[r.some(0.2)]],
    "Every row twice": lambda r: [r.before, pd.concat([r.after, r.after])],
    "Four values in five null": lambda r: scaled(r, r.some(0.8), np.nan),
    "A column all -999": lambda r: r.changed(r.measure(), r.some(1), -999),
    "A column's sign changed": lambda r: scaled(r, r.some(1), -1),
    "Each number 3 to 8 times larger": lambda r: scaled(
        r, r.some(1), r.random.uniform(3, 8, len(r.after))
    ),
    "The axes swapped": partial(moved, move=lambda points: points[:, ::-1]),
    "Every point moved by half a degree": partial(moved, move=lambda points: points + 0.5),
}
PLANTS = PARTIAL | VARIANTS | GROSS
