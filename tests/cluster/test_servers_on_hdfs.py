"""HiveServer2 with its tables on HDFS, run by a user who is not the superuser."""

import uuid
from contextlib import closing
from functools import partial

import pytest

from recovery import Refused, Warehouse
from tests.cluster.paths import HadoopPath
from tests.conftest import QUICK
from tests.contract.sites import Site, SqlTable, pyhive_sql
from tests.core.cases import CASES, DAMAGED, WRITES
from tests.servers import sql

pytestmark = pytest.mark.cluster
AS_ETL = ["-DHADOOP_USER_NAME=etl"]
SERVERS = {"hive": sql.hive, "hive_without_dfs": partial(sql.hive, block_dfs=True), "spark_thrift": sql.spark_thrift}


@pytest.fixture(scope="module", params=SERVERS)
def site(request, tmp_path_factory, cluster_metastore, hdfs):
    directory, start = tmp_path_factory.mktemp(request.param), SERVERS[request.param]
    with start(directory, cluster_metastore, storage=[hdfs], java_options=AS_ETL) as server:
        wh = Warehouse.on_hiveserver2(server.url, QUICK)
        with closing(wh.engine):
            yield Site(request.param, wh, pyhive_sql(server))


@pytest.fixture
def table(site, spark, hdfs):
    root = HadoopPath(spark, hdfs.url) / uuid.uuid4().hex[:8]
    root.mkdir(parents=True, exist_ok=True)
    root.set_access("etl", "sales", "755")
    table = SqlTable(site, root)
    table.directory.set_access("etl", "sales", "750")
    return table.append(*WRITES)


def test_a_keyed_repair_is_right_and_undone(site, table):
    access = (table.directory / "dt=a").access()
    run = CASES["dedupe_by_key"].run(site.wh, table)
    table.assert_rows(CASES["dedupe_by_key"].rows)
    site.wh.undo(run.id).apply()
    table.assert_rows(DAMAGED)
    assert (table.directory / "dt=a").access() == access


def test_a_closed_partition_is_refused_before_the_commit(site, table):
    (table.directory / "dt=a").set_access("other", "sales", "755")
    with pytest.raises(Refused, match=r"may not move files in .*/dt=a"):
        site.wh.dedupe(table.name).apply()
    assert site.wh.history(table.name) == []
    table.assert_rows(DAMAGED)


@pytest.mark.parametrize("site", ["hive"], indirect=True)
def test_dfs_guards_the_vault(site, spark, table):
    site.wh.dedupe(table.name).apply()
    assert HadoopPath(spark, site.wh.status(table.name).vault).access()[2].endswith("---")
