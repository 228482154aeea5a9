"""One table and one vault, shared by engines."""

import datetime
from decimal import Decimal

import pytest

from recovery.model.errors import Refused
from tests.contract import handover
from tests.contract.sites import SqlTable
from tests.contract.spark_process import spark_process
from tests.core.cases import NEWER, B

servers, sweep = pytest.mark.servers, pytest.mark.sweep


@pytest.fixture(scope="module")
def on(metastore, sites):
    """`on(engine)(function, *arguments)` calls the function with that engine's warehouse."""
    with spark_process(metastore) as in_spark:
        yield lambda name: in_spark if name == "spark" else lambda function, *given: function(sites(name).wh, *given)


@pytest.mark.parametrize(
    ("starter", "resumer", "undoer"),
    [
        pytest.param("spark", "hive_without_dfs", "spark_thrift", marks=servers),
        pytest.param("hive", "spark", "hive", marks=sweep),
        pytest.param("spark_thrift", "hive", "spark", marks=sweep),
        pytest.param("hive_without_dfs", "spark_thrift", "spark", marks=sweep),
    ],
)
def test_a_killed_run_is_resumed_and_undone_elsewhere(on, sites, tmp_path, starter, resumer, undoer):
    table = SqlTable(sites("hive"), tmp_path).append(B, NEWER)
    if "spark_thrift" in (starter, resumer):  # it can't reset Hive's count
        table.forget_statistics("b")
    files, repaired = table.files(), B[1:] + NEWER

    on(starter)(handover.start, table.name)
    table.assert_rows(repaired)
    run_id = on(resumer)(handover.resume, table.name)

    table.assert_rows(repaired)
    assert sites("hive").select(table.name, "count(*)") == [(3,)]
    assert len(table.files()) == 2 and len(files.items() & table.files().items()) == 1
    on(undoer)(handover.undo, run_id)
    table.assert_rows(B + NEWER)
    assert table.files() == files


@pytest.mark.parametrize("storage", ["parquet", "orc"])
@pytest.mark.parametrize("writer", [pytest.param("spark", marks=servers), pytest.param("spark_thrift", marks=sweep)])
def test_hive_reads_and_counts_what_spark_wrote(on, sites, tmp_path, writer, storage):
    hive = sites("hive")
    table = SqlTable(hive, tmp_path, storage, columns="price decimal(9,2), seen timestamp")
    old, new = ("1.00", "2020-01-01 00:00:00", "a"), ("12.34", "2024-07-21 01:02:03.456", "a")
    table.append([old, old])  # Hive now keeps a count of its own
    if writer == "spark_thrift":
        with pytest.raises(Refused, match="from statistics"):
            on(writer)(handover.load, table.frame([new]), table.name)
        table.forget_statistics("a")

    on(writer)(handover.load, table.frame([new]), table.name)

    table.assert_rows([(Decimal("12.34"), datetime.datetime(2024, 7, 21, 1, 2, 3, 456000), "a")])
    assert hive.select(table.name, "count(*)") == [(1,)]


@servers
def test_the_count_that_spark_leaves_on_a_text_partition_is_mended_through_hive(sites, tmp_path):
    thrift, hive = sites("spark_thrift"), sites("hive")
    table = SqlTable(thrift, tmp_path, "text").append(B, B)
    with pytest.raises(Refused, match="from statistics"):
        thrift.wh.dedupe(table.name).apply()
    hive.wh.dedupe(table.name).apply()
    assert hive.select(table.name, "count(*)") == [(len(B),)]
