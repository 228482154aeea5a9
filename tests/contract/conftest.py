from contextlib import closing

import pytest

from recovery import Warehouse
from tests.conftest import QUICK
from tests.contract.sites import Site, SqlTable, pyhive_sql

SERVERS = {"spark_thrift": "spark_thrift_server", "hive": "hive_server", "hive_without_dfs": "hive_server_without_dfs"}


@pytest.fixture(scope="session")
def sites(request):
    """Gives the site of a name, which starts on first use."""
    started = {}

    def site(name):
        if name == "spark":
            wh = request.getfixturevalue("wh")
            wh.spark.conf.set("hive.exec.dynamic.partition.mode", "nonstrict")
            return Site(name, wh, lambda statement: list(map(tuple, wh.spark.sql(statement).collect())))
        if name not in started:
            server = request.getfixturevalue(SERVERS[name])
            sql = pyhive_sql(server)
            warehouse = Warehouse.on_hiveserver2(server.url, QUICK)
            started[name] = Site(name, warehouse, sql, server.url)
        return started[name]

    return site


@pytest.fixture(params=["spark", *SERVERS])
def site(request, sites):
    return sites(request.param)


@pytest.fixture
def engine(site):
    with closing(site.wh.engine.session()) as session:
        yield session


@pytest.fixture
def place(tmp_path):
    """An empty directory on the store under test."""
    return tmp_path


@pytest.fixture
def table_on(site, place):
    return lambda managed=False, **options: SqlTable(site, None if managed else place, **options)
