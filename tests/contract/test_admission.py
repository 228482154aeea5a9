"""Through a SQL server, what can be checked is, and the plan names what can't."""

import pytest

from recovery import EngineFailure, Refused, Warehouse
from recovery.operations.script import rebuild_script
from tests.conftest import QUICK
from tests.contract.sites import SqlTable
from tests.core.cases import FRESH_A, A, B
from tests.others import put_text, refused
from tests.servers import sql

servers, sweep = pytest.mark.servers, pytest.mark.sweep
on_thrift = pytest.mark.parametrize("site", ["spark_thrift"], indirect=True)
on_each = pytest.mark.parametrize("site", ["spark_thrift", "hive", "hive_without_dfs"], indirect=True)


@servers
@on_each
def test_an_alias_is_found_with_one_query_for_all_partitions(site, engine, table_on):
    table = table_on().append([(1, "pen", 1, day) for day in ("a", "b", "c", "d=1, x")])
    planned = engine._planned_locations(site.wh.describe(table.name))
    assert sorted(planned) == sorted(f"file:{it}" for it in table.directory.glob("dt=*"))
    site.sql(f"ALTER TABLE {table.name} ADD PARTITION (dt = 'latest') LOCATION '{table.directory}/dt=a'")
    with refused(table, "dt=a belongs to dt=latest"):
        site.wh.remove(table.name, where="dt = 'a'")


@servers
@on_each
def test_a_partitions_own_delimiter_and_a_list_of_files_are_refused(site, table_on):
    table = table_on(storage="text").append(A)
    site.sql(f"ALTER TABLE {table.name} SET SERDEPROPERTIES ('field.delim' = '|')")
    with refused(table, "another delimiter"):
        site.wh.remove(table.name, rows="id = 1")
    put_text(table.directory / "_spark_metadata/0", "v1\n")
    with refused(table, "Structured Streaming sink"):
        site.wh.load(table.frame(B), table.name)


@sweep
@on_each
@pytest.mark.parametrize("storage", ["parquet", "text"])
def test_hidden_columns_are_refused_or_said_to_be_unchecked(site, table_on, storage):
    wide, narrow = table_on(storage=storage).append(A), table_on(storage=storage, columns="id int")
    site.sql(f"ALTER TABLE {narrow.name} ADD PARTITION (dt = 'a') LOCATION '{wide.directory}/dt=a'")
    if site.is_hive:
        assert "were not checked for" in str(site.wh.remove(narrow.name, rows="id = 1"))
        return
    for action in (lambda: site.wh.remove(narrow.name, rows="id = 1"), lambda: site.wh.snapshot(narrow.name)):
        with refused(wide, "could lose those values"):
            action()


@sweep
@on_each
def test_a_replay_is_still_found_after_a_rewrite(site, table_on):
    table = table_on().append(A + B, A, FRESH_A)
    site.wh.remove(table.name, rows="id = 1").apply()
    site.wh.dedupe(table.name).apply()
    table.assert_rows(A[1:] + B + FRESH_A)


@sweep
@on_each
def test_a_cast_from_text_changes_no_value(site, table_on):
    table = table_on(columns="f float, t timestamp, b boolean", partitions="")
    good = {"f": "0.1", "t": "2024-07-21 10:15:00", "b": "true"}

    def source(**values):
        return "SELECT " + ", ".join(f"'{text}' AS {name}" for name, text in (good | values).items())

    for bad in ({"f": "1e60"}, {"f": "16777217"}, {"t": "10:15"}, {"t": "2024-02-30 10:00:00"}, {"b": "maybe"}):
        with pytest.raises(Refused, match="would change"):
            site.wh.plan_load(source(**bad), table.name)
    assert site.wh.load(source(), table.name).changed


@sweep
@on_thrift
def test_users_sql_keeps_its_ansi_mode_beside_a_null_partition(site, table_on):
    table = table_on(storage="text", columns="cents int", partitions="day int")
    site.wh.load("SELECT * FROM VALUES (2000000, 1), (5, NULL) AS v(cents, day)", table.name)
    with pytest.raises(EngineFailure, match="ARITHMETIC_OVERFLOW"):
        site.wh.remove(table.name, rows="cents * 2000 < 0")
    assert site.wh.remove(table.name, rows="cents = 5").partitions[0].label == "day=NULL"


@sweep
@on_thrift
def test_a_text_load_of_over_a_thousand_partitions_is_staged(site, engine, table_on):
    table = table_on(storage="text", columns="id bigint")
    select = "SELECT id, CAST(id AS string) AS dt FROM range(1050)"
    assert engine.write(site.wh.describe(table.name), select, ["count(1)"], "tag", repeatable=True) == (1050,)
    assert len(table.files()) == 1050


@sweep
def test_a_server_whose_default_catalog_is_another(metastore, sites, tmp_path):
    table = SqlTable(sites("spark_thrift"), tmp_path).append(A + B, A)
    settings = {
        "spark.sql.catalog.other": "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog",
        "spark.sql.catalog.other.url": "jdbc:derby:memory:other;create=true",
    }
    with sql.spark_thrift(tmp_path / "server", metastore, settings=settings) as server:
        wh = Warehouse.on_hiveserver2(f"{server.url}?hiveconf:spark.sql.defaultCatalog=other", QUICK)
        wh.dedupe(table.name).apply()
        wh.load("SELECT 9 AS id, current_catalog() AS item, 1 AS version, 'b' AS dt", table.name)
    table.assert_rows([*A, (9, "other", 1, "b")])


@sweep
@pytest.mark.parametrize("site", ["spark", "hive"], indirect=True)
def test_a_rebuild_leaves_another_partition_its_own_delimiter(site, table_on):
    table = table_on(storage="commas").append(B)
    site.sql(f"ALTER TABLE {table.name} SET SERDEPROPERTIES ('field.delim' = '|')")
    table.append(A, A)
    with refused(table, "dt=b has a format of its own"):
        rebuild_script(site.wh, table.name, where="dt = 'a'")
    site.wh.rebuild(table.name, where="dt = 'a'").apply()
    table.assert_rows(A + B)
