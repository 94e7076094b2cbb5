from contextlib import closing
from typing import NamedTuple

import duckdb
import psycopg
import pytest


class Warehouse(NamedTuple):
    url: str

    def execute(self, sql):
        if self.url.startswith("duckdb"):
            connection = duckdb.connect(self.url.removeprefix("duckdb:///"))
        else:
            connection = psycopg.connect(self.url, autocommit=True)
        with closing(connection):
            connection.execute(sql)


@pytest.fixture
def duck(tmp_path):
    return Warehouse(f"duckdb:///{tmp_path}/wh.duckdb")


@pytest.fixture
def postgres(postgres_url):
    return Warehouse(postgres_url)


@pytest.fixture(params=["duck", "postgres"])
def warehouse(request):
    return request.getfixturevalue(request.param)
