"""Snapshots and restores, against losses made with plain Spark and the file system."""

import os
import shutil
import time
from datetime import datetime, timezone

import pytest

from recovery import BadInput, Refused

A, B, C = [(1, "a", 1, "d1")], [(2, "b", 1, "d2")], [(3, "c", 1, "d3")]
MORE = [(4, "d", 1, "d1")]


def now():
    time.sleep(0.05)  # past the file system's coarse clock
    moment = datetime.now(timezone.utc)
    time.sleep(0.05)
    return moment


def overwrite(table, day, select="SELECT 9, 'bad', 9"):
    table.spark.sql(f"INSERT OVERWRITE TABLE {table.name} PARTITION (dt = '{day}') {select}")


def test_a_snapshot_is_incremental_and_outlives_an_overwrite_and_the_directory(wh, make_table):
    table = make_table().append(A + B)
    first = wh.snapshot(table.name)
    held = table.vault_files()
    again = wh.snapshot(table.name)
    assert (again.id, again.changed, table.vault_files()) == (first.id, False, held)
    table.append(MORE)
    second = wh.snapshot(table.name)
    assert (second.files, second.new_files) == (3, 1)
    assert [it.id for it in wh.snapshots(table.name)] == [first.id, second.id]

    overwrite(table, "d1", "SELECT 0, '', 0 WHERE false")
    table.append(C)
    run = wh.restore(table.name, snapshot=first.id).apply()
    table.assert_rows(A + B)
    assert table.partitions() == ["dt=d1", "dt=d2"]
    assert not wh.restore(table.name, snapshot=first.id).changed
    wh.undo(run).apply()
    table.assert_rows(B + C)

    shutil.rmtree(table.directory)
    wh.restore(table.name, snapshot="latest", where="dt < 'd3'").apply()
    table.assert_rows(A + MORE + B)
    assert wh.verify_snapshot(table.name, first).ok


def test_a_stored_file_that_was_edited_fails_verification_and_is_never_restored(wh, make_table):
    table = make_table(storage="text").append(A)
    first = wh.snapshot(table.name)
    (path,) = table.vault.glob("snapshots/*/dt=d1/part-*")
    with open(path, "r+b") as file:
        file.write(b"7")
    (damage,) = wh.verify_snapshot(table.name).damage
    assert (damage.label, "checksum" in damage.detail) == ("dt=d1", True)
    overwrite(table, "d1")
    with pytest.raises(Refused, match=r"dt=d1: .*another checksum"):
        wh.restore(table.name, snapshot=first.id)
    assert wh.verify_snapshot(table.name, wh.snapshot(table.name)).ok


def test_a_side_table_shows_a_snapshot_and_outlives_it(wh, spark, make_table):
    table = make_table().append(A + B)
    taken, side = wh.snapshot(table.name), f"{table.name}_then"
    overwrite(table, "d1")
    wh.restore(table.name, snapshot=taken, name=side).apply()
    assert not wh.restore(table.name, snapshot=taken, name=side).changed
    wh.expire(table.name, older_than="0", all_snapshots=True).apply()
    assert sorted(map(tuple, spark.table(side).collect())) == A + B
    table.assert_rows([(9, "bad", 9, "d1"), *B])
    with pytest.raises(Refused, match="has expired"):
        wh.restore(table.name, snapshot=taken)
    with pytest.raises(Refused, match="no restore of"):
        wh.restore(side, snapshot=wh.snapshot(side), name=table.name)


def test_before_crosses_our_runs_and_other_tools_appends(wh, make_table):
    table = make_table().append(A + B)
    moment = now()
    table.append(MORE + C)
    wh.load(table.frame([(5, "e", 1, "d2")]), table.name)
    wh.load(table.frame([(6, "f", 1, "d1")]), table.name, mode="append", batch_id="x")
    wh.restore(table.name, before=moment).apply()
    table.assert_rows(A + B)
    assert table.partitions() == ["dt=d1", "dt=d2"]
    assert not wh.restore(table.name, before=moment).changed
    # The restore took the batch out, so its replay must load it.
    assert wh.load(table.frame([(6, "f", 1, "d1")]), table.name, mode="append", batch_id="x").changed


def test_before_names_what_another_tool_destroyed_and_restores_nothing(wh, make_table):
    table = make_table().append(A + B + C)
    time.sleep(1)  # the metastore's times are whole seconds
    moment = now()
    overwrite(table, "d1")
    shutil.rmtree(table.directory / "dt=d3")
    table.append([(7, "g", 1, "d2")])
    with pytest.raises(Refused, match=r"(?s)dt=d1: another tool overwrote it.*dt=d3: it is empty"):
        wh.restore(table.name, before=moment)
    assert [it.label for it in wh.restore(table.name, before=moment, where="dt = 'd2'").partitions] == ["dt=d2"]


def test_a_dropped_table_comes_back_from_its_directory_and_the_last_record(wh, spark, make_table):
    table = make_table(extra="COMMENT 'sold' TBLPROPERTIES ('team' = 'sales')").append(A)
    wh.load(table.frame(B), table.name)
    table.append(C)
    spark.sql(f"DROP TABLE {table.name}")
    run = wh.restore(table.name).apply()
    table.assert_rows(A + B + C)
    assert spark.catalog.getTable(table.name).description == "sold"
    assert spark.sql(f"SHOW TBLPROPERTIES {table.name} ('team')").first().value == "sales"
    assert not wh.restore(table.name).changed
    wh.undo(run).apply()
    assert (spark.catalog.tableExists(table.name), len(table.files())) == (False, 3)
    assert len(wh.restore(table.name).partitions) == 3


@pytest.mark.parametrize(("storage", "partitions"), [("using_parquet", "dt string"), ("orc", "")])
def test_a_dropped_managed_table_comes_back_from_a_snapshot(wh, spark, make_table, storage, partitions):
    rows = [row if partitions else row[:3] for row in A + B]
    table = make_table(managed=True, storage=storage, partitions=partitions).append(rows)
    wh.snapshot(table.name)
    spark.sql(f"DROP TABLE {table.name}")
    assert not table.directory.exists()
    wh.restore(table.name).apply()
    table.assert_rows(rows)


def test_from_the_trash(wh, make_table, tmp_path):
    table, trash = make_table().append(A + B), tmp_path / ".Trash" / "orders"
    trash.mkdir(parents=True)
    shutil.move(table.directory / "dt=d1", trash / "dt=d11721600000000")
    shutil.move(table.directory / "dt=d2", trash / "dt=d2")
    wh.restore(table.name, from_=trash / "dt=d11721600000000", where="dt = 'd1'").apply()
    wh.restore(table.name, from_=trash, where="dt = 'd2'").apply()
    table.assert_rows(A + B)
    assert not wh.restore(table.name, from_=trash / "dt=d2").changed
    (trash / "dt=d2" / "half").write_bytes(b"PAR1 cut short")
    with pytest.raises(Refused, match="can't be read as parquet"):
        wh.restore(table.name, from_=trash / "dt=d2")


def test_hives_reused_file_name_is_not_taken_for_the_old_file(wh, make_table):
    table = make_table(storage="text").append(A)
    shutil.rmtree(day := table.directory / "dt=d1")
    day.mkdir()
    (day / "000000_0").write_text("1\x01a\x011\n")
    os.utime(day / "000000_0", (1e9, 1e9))
    taken = wh.snapshot(table.name)
    (day / "000000_0").unlink()
    (day / "000000_0").write_text("2\x01b\x012\n")
    wh.restore(table.name, snapshot=taken).apply()
    table.assert_rows(A)
    assert not wh.restore(table.name, snapshot=taken).changed


def test_refusals(wh, spark, make_table):
    table = make_table().append(A)
    taken = wh.snapshot(table.name)
    for options, message in [
        ({}, "needs a source"),
        ({"snapshot": "nope"}, "has no snapshot"),
        ({"snapshot": taken, "before": "2020-01-01"}, "only one of"),
        ({"snapshot": taken, "where": "dt = 'x'"}, "selects no partition"),
        ({"before": "2999-01-01"}, "in the future"),
        ({"from_": table.directory / "nowhere"}, "holds no files"),
    ]:
        with pytest.raises(BadInput, match=message):
            wh.restore(table.name, **options)
    with pytest.raises(BadInput, match="no record of its definition"):
        wh.restore("default.never_was")
    spark.sql(f"DROP TABLE {table.name}")
    spark.sql(f"CREATE TABLE {table.name} (other double) USING parquet LOCATION '{table.directory}'")
    with pytest.raises(Refused, match="--name"):
        wh.restore(table.name, snapshot=taken)
