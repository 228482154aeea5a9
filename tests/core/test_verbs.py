"""Each verb, on each kind of table: the right rows, the same table, nothing the second time, and an exact undo."""

import itertools

import pytest

from tests.core.cases import CASES, DAMAGED, WRITES, A, B
from tests.tables import STORAGE

KINDS = [*(it for it in STORAGE if it != "open_csv"), "managed"]  # that serde reads every column as a string
# Every verb and every kind once; the sweep runs the other pairs.
QUICK = set(zip(CASES, itertools.cycle(KINDS)))
PAIRS = [
    pytest.param(*pair, marks=() if pair in QUICK else pytest.mark.sweep) for pair in itertools.product(CASES, KINDS)
]
IDENTITY = "COMMENT 'All orders' TBLPROPERTIES ('team' = 'sales')"


def identity(spark, name):
    passing = ("Created Time", "Last Access", "Statistics", "Table Properties")
    described = [row for row in spark.sql(f"DESCRIBE FORMATTED {name}").collect() if row[0] not in passing]
    properties = dict(spark.sql(f"SHOW TBLPROPERTIES {name}").collect())
    return described, properties["team"]


@pytest.mark.parametrize(("verb", "kind"), PAIRS)
def test_a_verb_is_right_repeatable_and_undone(wh, spark, make_table, verb, kind):
    options = {"managed": True} if kind == "managed" else {"storage": kind}
    table = make_table(extra=IDENTITY, **options).append(*WRITES)
    files, before = table.files(), identity(spark, table.name)

    run = CASES[verb].run(wh, table)

    assert run.changed
    table.assert_rows(CASES[verb].rows)
    assert identity(spark, table.name) == before
    assert set(files.values()) <= {*table.files().values(), *table.vault_files().values()}
    if "parquet" in kind:
        assert sorted(map(tuple, spark.read.parquet(str(table.directory)).collect()), key=repr) == table.rows()

    vault = table.vault_files()
    assert not CASES[verb].run(wh, table).changed
    assert table.vault_files() == vault

    wh.undo(run.id).apply()
    table.assert_rows(DAMAGED)
    assert table.files() == files
    assert not spark.sql(f"SHOW TABLES LIKE 'hr_*{run.id[-8:]}*'").collect()


def test_a_repair_reads_and_writes_no_other_partition(wh, make_table):
    table = make_table().append(*WRITES)
    others = dict.fromkeys(table.directory.glob("dt=[b_]*/part-*"), b"not even Parquet")
    for path, junk in others.items():
        path.write_bytes(junk)

    wh.rebuild(table.name, where="dt = 'a'", distinct=True).apply()

    assert sorted(map(tuple, table.read().where("dt = 'a'").collect())) == A[:2]
    assert len(others) == 3 and all(path.read_bytes() == junk for path, junk in others.items())


def test_a_backup_table_shows_the_old_rows_and_can_be_overwritten_harmlessly(wh, spark, make_table):
    table = make_table().append(A + B, A)
    run = wh.rebuild(table.name, where="dt = 'a'").apply()
    assert sorted(map(tuple, spark.table(run.backup).collect())) == sorted(A + A)

    spark.sql(f"INSERT OVERWRITE {run.backup} PARTITION (dt = 'a') VALUES (0, 'junk', 0)")
    spark.sql(f"DROP TABLE {run.backup}")

    table.assert_rows(A + B)
    wh.undo(run.id).apply()
    table.assert_rows(A + A + B)


def test_a_preview_changes_nothing_and_a_saved_plan_applies_only_to_what_it_read(wh, make_table, tmp_path):
    table = make_table().append(A + B, A)
    plan = wh.dedupe(table.name, key="id", scope="partition")
    assert "dt=a  written twice  6 rows -> 2" in str(plan) and "ink" in str(plan)
    assert "ROW_NUMBER()" in plan.hql and " LIKE " in plan.hql and "SET LOCATION" in plan.hql
    plan.save(tmp_path / "plan.json")
    assert not table.vault.exists()

    table.append(B)  # outside the partitions that it changes
    wh.open_plan(tmp_path / "plan.json").apply()
    table.assert_rows(A[:2] + B + B)
    with pytest.raises(Exception, match="dt=a changed after planning"):
        wh.open_plan(tmp_path / "plan.json").apply()


def test_the_callers_session_is_left_as_it_was(wh, spark, make_table):
    table = make_table().append(A, A)
    source = table.frame(B).cache()
    spark.catalog.cacheTable(table.name)
    assert spark.table(table.name).count() == 6
    settings = spark.sql("SET").collect()

    wh.dedupe(table.name).apply()
    wh.load(source, table.name)

    assert spark.table(table.name).count() == 5  # with no REFRESH
    assert spark.catalog.isCached(table.name) and source.storageLevel.useMemory
    assert spark.sql("SET").collect() == settings
    assert not spark.sql("SHOW VIEWS LIKE 'hr_source*'").collect()
    assert type(spark).getActiveSession() is spark
    spark.catalog.clearCache()
