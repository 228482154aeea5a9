"""`check`, `writes`, and removing what one job wrote."""

import os
import shlex
import shutil
import time
from datetime import datetime, timezone

import pytest

from recovery import Refused
from tests.core.cases import FRESH_A, FRESH_C, A, B


def day(number):
    return f"2024-07-{number:02}"


def test_each_kind_of_damage_is_found_and_a_healthy_table_has_none(wh, spark, make_table):
    table = make_table()
    rows = "SELECT /*+ COALESCE(1) */ id, 'x', 1, format_string('2024-07-%02d', id DIV 200 + 1) AS dt FROM range(3200)"
    spark.sql(f"INSERT INTO {table.name} {rows}")
    healthy = wh.check(table.name, key="id")
    assert healthy.findings == [] and [it.rows for it in healthy.partitions] == [200] * 16
    assert "Another job wrote" in healthy.notes[0]

    def home(number):
        return table.directory / f"dt={day(number)}"

    def file(number):
        return next(home(number).glob("part-*"))

    spark.sql(f"INSERT INTO {table.name} SELECT * FROM ({rows}) WHERE dt = '{day(2)}' ORDER BY id DESC")
    table.append([(400, "again", 2, day(3))])
    shutil.rmtree(home(4))
    spark.sql(f"ALTER TABLE {table.name} DROP PARTITION (dt = '{day(5)}'), PARTITION (dt = '{day(6)}')")
    shutil.rmtree(home(6))
    (home(7) / "part-00001-broken.parquet").write_bytes(file(7).read_bytes()[:100])
    (home(8) / "HIVE_UNION_SUBDIR_1").mkdir()
    shutil.copy(file(8), home(8) / "HIVE_UNION_SUBDIR_1")
    shutil.copy(file(9), home(9) / "000000_1")
    file(9).rename(home(9) / "000000_0")
    spark.sql(f"INSERT INTO {table.name} SELECT id, 'x', 1, '{day(12)}' FROM range(10000, 11000)")

    findings = wh.check(table.name.replace("orders", "o*s"), key="id").findings

    assert [(it.kind, it.partition) for it in findings] == [
        (kind, {"dt": day(number)})
        for number, kind in {
            2: "repeated_write",
            3: "duplicate_keys",
            4: "missing_directory",
            5: "unregistered_directory",
            6: "gap",
            7: "unreadable_file",
            8: "stray_file",
            9: "stray_file",
            12: "size_outlier",
        }.items()
    ]
    remedy = findings[0].remedy
    assert shlex.split(remedy) == ["hive-recovery", "dedupe", table.name, "--where", f"dt = '{day(2)}'"]
    timeless = [it.partition["dt"] for it in wh.check(table.name, since="0s").findings]
    assert timeless == [day(4), day(8)]  # a missing directory and a nested one


def test_a_replay_from_a_changed_source_is_removed_by_time_or_by_write(wh, make_table):
    table = make_table().append(A + B)
    time.sleep(1.1)  # the metastore tells time in seconds
    when = datetime.now(timezone.utc)
    table.append(FRESH_A + FRESH_C)

    writes = wh.writes(table.name, since=when)
    assert [(it.partition, it.rows, it.id) for it in writes] == [({"dt": dt}, 1, writes[0].id) for dt in "ac"]
    assert wh.remove(table.name, write=writes[0].id).partitions == wh.remove(table.name, written_after=when).partitions
    wh.remove(table.name, written_after=when).apply()
    table.assert_rows(A + B)
    assert table.partitions() == ["dt=a", "dt=b"]

    table.spark.sql(f"INSERT OVERWRITE {table.name} PARTITION (dt = 'b') VALUES (9, 'x', 1)")
    with pytest.raises(Refused, match="the write was an overwrite"):
        wh.remove(table.name, written_after=when)
    wh.remove(table.name, written_after=when, allow_empty=True).apply()
    table.assert_rows(A)


def test_hive_names_are_told_apart_through_a_repair_and_its_undo(wh, spark, make_table):
    table = make_table(storage="text")
    spark.sql(f"ALTER TABLE {table.name} ADD PARTITION (dt = 'a')")
    home = table.directory / "dt=a"
    for name in ("000000_0", "000000_0_copy_1"):
        (home / name).write_text("1\x01pen\x011\n")
        os.utime(home / name, (1e9, 1e9))
    run = wh.dedupe(table.name).apply()
    assert os.listdir(home) == ["000000_0"]

    (home / "000000_0_copy_1").write_text("2\x01ink\x011\n")  # Hive takes the free name again
    wh.undo(run.id).apply()

    table.assert_rows([A[0], A[0], A[1]])
