"""A table has one lock, and taking it changes nothing. Other jobs' late files come home in a run of their own."""

import shutil
import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from recovery import EngineFailure, Refused, Warehouse
from tests.core.cases import FRESH_A, FRESH_C, A, B
from tests.core.faults import Rival, watched
from tests.others import dated, put_text


def impatient(wh, **settings):
    return Warehouse(wh.engine, replace(wh.settings, lock_wait=timedelta(0), **settings))


@pytest.mark.parametrize(
    ("first", "second"),
    [(None, "one"), ("one", None), pytest.param("one", "two", marks=pytest.mark.sweep)],
)
def test_processes_with_other_scratch_databases_share_one_lock(wh, spark, make_table, first, second):
    for database in ("one", "two"):
        spark.sql(f"CREATE DATABASE IF NOT EXISTS {database}")
    table, met = make_table(partitions="").append([row[:3] for row in A]), threading.Event()

    def contend():  # the table is on its stand-in
        assert "for overwrite" in impatient(wh, scratch_database=second).status(table.name).lock
        with pytest.raises(Refused, match="is locked by"):
            impatient(wh, scratch_database=second).resume(table.name)
        met.set()

    owner = watched(impatient(wh, scratch_database=first), Rival("relocate", contend), lease=30)
    owner.load(table.frame([(7, "box", 1)]), table.name)
    assert met.is_set() and table.rows() == [(7, "box", 1)]


def test_a_process_that_took_the_lock_before_a_claim_was_written_is_waited_for(wh, spark, make_table):
    spark.sql("CREATE DATABASE IF NOT EXISTS one")
    table, holding, leave = make_table().append(A), threading.Event(), threading.Event()

    def hold():
        holding.set()
        leave.wait(30)

    def start_the_other():
        thread.start()
        holding.wait(30)

    other = watched(wh, Rival("write_document", hold, after=False), lease=30)
    thread = threading.Thread(target=other.snapshot, args=[table.name])
    claiming = watched(impatient(wh, scratch_database="one"), Rival("write_document", start_the_other, after=False))
    try:
        with pytest.raises(Refused, match="for snapshot"):
            claiming.resume(table.name)
    finally:
        leave.set()
        thread.join()


@pytest.mark.parametrize(
    ("operation", "answer", "error"), [("create_marker", False, Refused), ("read_marker", None, EngineFailure)]
)
def test_no_wait_for_the_lock_is_endless(wh, make_table, operation, answer, error):
    table = make_table()
    wh.resume(table.name)
    with pytest.raises(error, match="lock"):
        watched(impatient(wh), lambda name, given, perform: answer if name == operation else perform(*given)).resume(
            table.name
        )


@pytest.mark.parametrize("change", [lambda path: dated(path, 30), lambda path: path.write_text("h1\nh2\n\\N\n")])
def test_a_hard_link_that_changes_with_its_file_is_no_late_write(wh, make_table, change):
    table = make_table(storage="text", columns="v string")
    kept = put_text(table.directory / "dt=a/000000_0", "h1\nh2\n")
    put_text(table.directory / "dt=a/000001_0", "h3\ngone\n")
    table.sql("MSCK REPAIR TABLE $t")
    wh.remove(table.name, rows="v = 'gone'").apply()
    change(kept)
    rows = table.rows()

    wh.load(table.frame([("other", "b")]), table.name)
    wh.expire(table.name, older_than="0").apply()

    table.assert_rows([*rows, ("other", "b")])
    assert [run.verb for run in wh.history(table.name)] == ["remove", "overwrite"]
    assert all(path.startswith("records/") for path in table.vault_files())


def test_late_files_come_home_in_a_run_without_the_finders_labels(wh, make_table):
    table, late = make_table().append(A), make_table().append([(99, "late", 1, "a")])
    wh.load(table.frame(FRESH_A), table.name)
    (stand_in,) = table.vault.glob("runs/*/stand-in/*")
    stand_in.chmod(0o755)
    shutil.copytree(late.directory / "dt=a", stand_in, dirs_exist_ok=True)

    run = wh.labelled(backfill="july").load(table.frame(B + FRESH_C), table.name)
    wh.undo(run).apply()

    assert [(it.verb, it.labels) for it in wh.history(table.name)[1:3]] == [
        ("adopt", {}),
        ("overwrite", {"backfill": "july"}),
    ]
    table.assert_rows(FRESH_A + late.rows())


def test_a_session_that_still_holds_a_stand_in_fails_to_insert(wh, spark, make_table):
    table, notebook = (
        make_table(storage="using_parquet", columns="id int", partitions="").append([(1,)]),
        spark.newSession(),
    )
    watched(wh, Rival("relocate", lambda: notebook.table(table.name).count())).load("SELECT 2 AS id", table.name)
    next(table.vault.glob("runs/*/stand-in")).chmod(0o777)  # as for a superuser
    with pytest.raises(Exception, match="_temporary"):
        notebook.sql(f"INSERT INTO {table.name} VALUES (3)")
    assert table.rows() == [(2,)]
