"""Snapshot, restore, repair and expire through the servers."""

import shutil
from datetime import timedelta

import pytest

from recovery.engines.hiveserver2.sql_files import SqlFiles
from recovery.model.errors import Refused
from tests.contract.killing import Killed
from tests.core.cases import FRESH_A, A, B

servers, sweep = pytest.mark.servers, pytest.mark.sweep


def on(**marks):
    return pytest.mark.parametrize("site", [pytest.param(it, marks=mark) for it, mark in marks.items()], indirect=True)


@on(spark_thrift=sweep, hive=sweep, hive_without_dfs=sweep)
def test_a_snapshot_brings_back_a_table_that_was_overwritten_and_dropped(site, table_on):
    table = table_on().append(A + B)
    snapshot = site.wh.snapshot(table.name)
    assert not site.wh.snapshot(table.name).changed
    site.sql(f"INSERT OVERWRITE TABLE {table.name} PARTITION (dt = 'a') SELECT 0, 'junk', 0")
    site.sql(f"DROP TABLE {table.name}")

    site.wh.restore(table.name, snapshot=snapshot.id).apply()

    table.assert_rows(A + B)
    assert not site.wh.restore(table.name, snapshot=snapshot.id).changed


@on(spark_thrift=sweep, hive=servers)
def test_expire_empties_the_vault_of_rows_and_spares_the_table(site, table_on):
    table = table_on().append(A + B)
    run = site.wh.load(table.frame(FRESH_A), table.name)
    files = table.files()

    site.wh.expire(table.name, older_than=timedelta(0)).apply()

    assert table.files() == files
    assert [path for path in table.vault_files() if "/records/" not in path] == []
    with pytest.raises(Refused, match="has expired"):
        site.wh.undo(run.id)


@on(spark_thrift=servers)
def test_expire_finishes_a_deletion_that_was_killed(site, table_on, monkeypatch):
    table = table_on().append(A + B)
    site.wh.load(table.frame(FRESH_A), table.name)

    def die(files, directory):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(SqlFiles, "empty", die)
        site.wh.expire(table.name, older_than=timedelta(0)).apply()
    assert any("/_trash/" in path for path in table.vault_files())

    site.wh.expire(table.name).apply()

    assert [path for path in table.vault_files() if "/records/" not in path] == []
    assert not site.wh.expire(table.name, older_than=timedelta(0)).changed
    table.assert_rows(FRESH_A + B)


@on(spark_thrift=sweep, hive=sweep)
def test_repair_registers_a_directory_drops_a_lost_partition_and_flattens(site, table_on):
    table = table_on().append(A + B + [(9, "tag", 1, "c")])
    site.sql(f"ALTER TABLE {table.name} DROP PARTITION (dt = 'a')")
    shutil.rmtree(table.directory / "dt=c")
    (table.directory / "dt=b").rename(table.directory / "moved")
    (table.directory / "dt=b").mkdir()
    (table.directory / "moved").rename(table.directory / "dt=b/HIVE_UNION_SUBDIR_1")

    site.wh.repair(table.name, where="true").apply()

    table.assert_rows(A + B)
    assert site.wh.check(table.name).findings == []
