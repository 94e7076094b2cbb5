"""What made-up publishers serve in each week. Only `recipe.py` uses this, under an old release.

Every week adds and revises a few rows. Weeks 1 and 2 also change each table's columns.
The twist `restored` takes back week 2's change. The twist `planted` changes each table once more:
the files in their values alone, which after an upgrade only their kept bytes can show.
"""

import json
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from hashlib import sha256
from random import Random

import openpyxl
import pandas as pd

from ridescore_assets.sources.sample import write_sample

WATCH_LIST = """\
resources:
  - {id: stations, path: watched/stations.csv}
  - {id: budget, path: watched/budget.xlsx}
  - {id: bundle, path: watched/bundle.zip}
  - {id: steady, path: "watched/steady.*"}
  - {id: lake, database_env: LAKE_URL, tables: "lake.*"}
policy: {removal: warn}
"""
SITES_PACKAGE = "{name: sites, title: Sites, publisher: The club, licence: CC0-1.0}\n"
SITES_DESCRIPTION = """\
dataset: sites
title: Sites
description: One row per site.
key: [code]
rows: [10, 1000]
format: {delimiter: ";", decimal: ",", encoding: cp1252}
columns:
  - {name: code, type: string, description: The site's code.}
  - {name: place, type: string, description: Its town.}
  - {name: opened, type: date, description: The day it opened.}
  - {name: opens, type: time, description: When it opens each day.}
  - {name: length, type: float64, unit: m, description: Its length., range: [0, 880], tolerate: 10%}
  - {name: fee, type: decimal, unit: EUR, description: The price of a visit.}
"""
PLACES = ["Genève", "Besançon", "Orléans", "Nîmes", "Béziers", "Châlons"]


def day_of(week):
    return date(2025, 3, 3) + timedelta(weeks=week)


def table(seed, week):
    def row(number):
        draw = Random(f"{seed} {number}")
        return {
            "code": f"{number:04}",
            "place": draw.choice(PLACES),
            "opened": date(2020, 1, 1) + timedelta(days=draw.randrange(1500)),
            "length": round(draw.uniform(10, 900), 2),
            "visits": draw.randrange(5000) + (week if number % 9 == 0 else 0),
            "fee": round(draw.uniform(1, 60), 2),
            "staff": draw.randrange(1, 300),
        }

    return pd.DataFrame(map(row, range(120 + 4 * week)))


def changing_table(seed, week, twist=None):
    rows = table(seed, week)
    if week >= 1:
        rows = rows.rename(columns={"visits": "visitors"})
    if week >= 2 and twist != "restored":
        rows = rows.drop(columns="staff")
    return rows.assign(length=(rows.length * 1000).round()) if twist == "planted" else rows


def write_watched(folder, week, twist):
    """As people save them, since that is where one reader differs from the next."""
    folder.mkdir(parents=True, exist_ok=True)
    changing_table("stations", week, twist).to_csv(
        folder / "stations.csv", index=False, sep=";", decimal=",", encoding="cp1252"
    )

    book, budget = openpyxl.Workbook(), changing_table("budget", week, twist)
    for row in [["Budget by site"], [], list(budget), *budget.to_numpy().tolist()]:
        book.active.append(row)
    book.save(folder / "budget.xlsx")

    with zipfile.ZipFile(folder / "bundle.zip", "w") as bundle:
        bundle.writestr("north.csv", changing_table("north", week, twist).to_csv(index=False))
        bundle.writestr("south.csv", table("south", week).to_csv(index=False))

    table("parquet", week).to_parquet(folder / "steady.parquet")
    features = [
        {
            "type": "Feature",
            "properties": row,
            "geometry": {"type": "Point", "coordinates": [row["fee"] / 10, 45.5]},
        }
        for row in table("geojson", week).to_dict("records")
    ]
    collection = {"type": "FeatureCollection", "features": features}
    (folder / "steady.geojson").write_text(json.dumps(collection, default=str))


def write_sites(path, rows):
    """Write the first rows of a table that takes grammar 2 to describe."""
    sites = table("sites", 0).head(rows).drop(columns=["visits", "staff"]).assign(opens="07:30:00")
    sites.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252")


def lake_sql(week, twist):
    """With types that 2246340 had no name for. A table's rows are not kept, so a column goes."""
    rows = ",\n".join(
        "('{}', '{}', '{}', {}, {}, {}, {})".format(*row) for row in table("lake", week).to_numpy()
    )
    changes = [
        (week >= 1, "RENAME visits TO visitors"),
        (week >= 2 and twist != "restored", "DROP staff"),
        (twist == "planted", "DROP length"),
    ]
    return f"""
        CREATE SCHEMA IF NOT EXISTS lake;
        DROP TABLE IF EXISTS lake.permits;
        CREATE TABLE lake.permits (
            code text PRIMARY KEY, place text, opened date, length float8, visits integer,
            fee numeric(8, 2), staff smallint, opens time, seen timestamptz, tags text[],
            extra jsonb, paid boolean);
        INSERT INTO lake.permits VALUES {rows};
        UPDATE lake.permits SET
            opens = time '06:00' + staff * interval '1 minute', paid = staff > 100,
            seen = (opened + time '12:30') AT TIME ZONE 'UTC', tags = ARRAY[place, code],
            extra = jsonb_build_object('floor', staff % 7);
    """ + "".join(f"ALTER TABLE lake.permits {change};\n" for due, change in changes if due)


def write_snapshot(folder, week, twist):
    """The made-up city under a publisher's address, so that it counts as real data."""
    snapshot = write_sample(folder, day_of(week), blocks=100)
    roads = snapshot.folder / "roadway_block.geojson"
    document = json.loads(roads.read_text())
    for fields in (feature["properties"] for feature in document["features"]):
        if week >= 1:
            fields["CURB_IB_LEN"] = fields.pop("CURB_IB_LENGTH")
        if week >= 2 and twist != "restored":
            del fields["LIGHT_IB_TYPE"]
        if twist == "planted" and fields["SIDEWALK_IB_LENGTH"]:
            fields["SIDEWALK_IB_LENGTH"] *= 1000
    roads.write_text(json.dumps(document))
    fetched = datetime.combine(day_of(week), time(6), UTC)
    log = json.loads((snapshot.folder / "fetch.json").read_text())
    for name in log:
        content = (snapshot.folder / name).read_bytes()
        log[name] = {
            "url": f"https://example.org/{name}",
            "fetched_at": fetched.isoformat(),
            "bytes": len(content),
            "sha256": sha256(content).hexdigest(),
        }
    (snapshot.folder / "fetch.json").write_text(json.dumps(log, indent=2) + "\n")


def write_week(folder, week, twist=None):
    write_watched(folder / "watched", week, twist)
    write_snapshot(folder / "snapshots", week, twist)
    (folder / "lake.sql").write_text(lake_sql(week, twist), encoding="utf-8")
