"""Another job, or another run, at the worst moment. The rival is a real Spark write."""

import shutil
import threading
from contextlib import nullcontext
from datetime import timedelta

import pytest

from recovery import EngineFailure, RecoveryError, Refused, Settings, Warehouse
from tests.core.cases import FRESH_A, FRESH_C, A, B
from tests.core.faults import Rival, watched

THEIRS = [(99, "theirs", 1, "a")]
sweep = pytest.mark.sweep


def overwrite(table):
    table.spark.catalog.refreshTable(table.name)
    table.spark.sql(f"INSERT OVERWRITE {table.name} PARTITION (dt = 'a') VALUES (99, 'theirs', 1)")


def append(table, rows=THEIRS):
    table.spark.catalog.refreshTable(table.name)
    table.append(rows)


def reingest(wh, table):
    return wh.reingest(table.name, where="dt = 'a'", source=table.frame(FRESH_A)).apply()


def die():
    raise EngineFailure("Killed.")


def assert_ordinary(table, rows):
    table.assert_rows(rows)
    assert sorted(map(tuple, table.spark.read.parquet(str(table.directory)).collect())) == sorted(rows)


def test_an_overwrite_gives_way_to_a_write_during_its_stage_and_an_upsert_plans_again(wh, make_table):
    table = make_table().append(A[:1])
    with pytest.raises(Refused, match="Another job wrote to dt=a"):
        watched(wh, Rival("write", lambda: append(table))).load(table.frame(FRESH_A), table.name)
    assert table.vault_files() == {}

    rival = Rival("copy", lambda: append(table, [(7, "older", 0, "b")]))
    watched(wh, rival).load(table.frame(FRESH_A), table.name, mode="upsert", key="id", latest_by="version")
    assert_ordinary(table, A[:1] + THEIRS + FRESH_A)


def test_an_overwrite_passes_our_own_run_unless_its_source_reads_the_table(wh, make_table):
    table = make_table().append(A)
    watched(wh, Rival("write", lambda: wh.load(table.frame(THEIRS), table.name))).load(table.frame(FRESH_A), table.name)
    table.assert_rows(FRESH_A)
    with pytest.raises(Refused, match="source reads"):
        racing = watched(wh, Rival("write", lambda: wh.load(table.frame(THEIRS), table.name)))
        racing.load(f"SELECT id + 1 AS id, item, version, dt FROM {table.name}", table.name)
    table.assert_rows(THEIRS)


@pytest.mark.parametrize(
    "moment",
    [
        {"name": "relocate"},
        pytest.param({"name": "relocate", "nth": 2, "after": False}, marks=sweep),
        pytest.param({"name": "write_document"}, marks=sweep),
        pytest.param({"name": "move", "nth": 2}, marks=sweep),
    ],
)
@pytest.mark.parametrize("write", [append, overwrite])
def test_a_write_after_the_commit_survives(wh, make_table, moment, write):
    table = make_table().append(A + B)
    racing = watched(wh, Rival(action=lambda: write(table), **moment))
    if write is append:
        reingest(racing, table)
        assert_ordinary(table, FRESH_A + THEIRS + B)
    else:
        with pytest.raises(Refused, match="Its write stands"):
            reingest(racing, table)
        assert_ordinary(table, THEIRS + B)
    assert wh.check(table.name).findings == []


@pytest.mark.parametrize("write", [pytest.param(append, marks=sweep), overwrite])
def test_a_write_into_a_stand_in_that_a_kill_left_survives_the_retry(wh, make_table, write):
    table = make_table().append(A + B)
    with pytest.raises(EngineFailure, match="resume"):
        reingest(watched(wh, Rival("move", die)), table)
    with pytest.raises(Refused, match="interrupted"):
        wh.dedupe(table.name)
    write(table)

    wh.load(table.frame(FRESH_C), table.name)

    assert_ordinary(table, FRESH_A * (write is append) + THEIRS + B + FRESH_C)


@pytest.mark.parametrize("outlasts_the_run", [False, True])
def test_a_job_that_starts_during_the_switch_and_ends_later_is_not_lost(
    wh, spark, make_table, tmp_path, monkeypatch, outlasts_the_run
):
    table, gate = make_table().append(A + B), tmp_path / "gate"
    started, failures = tmp_path / "started", []

    def wait_for_the_gate(rows):
        import time

        started.touch()
        while not gate.exists():
            time.sleep(0.05)
        yield from rows

    def slow_job():
        try:
            rows = spark.sparkContext.parallelize(THEIRS, 1).mapPartitions(wait_for_the_gate)
            spark.catalog.refreshTable(table.name)
            spark.createDataFrame(rows, table.schema).write.insertInto(table.name)
        except Exception as error:
            failures.append(error)

    def start():
        job.start()
        while not started.exists() and job.is_alive():
            job.join(0.05)

    monkeypatch.setattr("recovery.protocol.writers._LATE_PATIENCE", -1 if outlasts_the_run else 60)
    monkeypatch.setattr("recovery.protocol.writers.progress", lambda _: gate.touch())  # the run has begun to wait
    job = threading.Thread(target=slow_job)
    try:
        with pytest.raises(RecoveryError, match="began during its switch") if outlasts_the_run else nullcontext():
            reingest(watched(wh, Rival("relocate", start)), table)
    finally:
        gate.touch()
        job.join()

    if outlasts_the_run:
        wh.resume(table.name)
    assert failures == []
    assert_ordinary(table, FRESH_A + THEIRS + B)


def test_no_switch_starts_while_another_job_is_visibly_writing_there(wh, make_table, monkeypatch):
    monkeypatch.setattr("recovery.protocol.writers._PATIENCE", 0)
    table = make_table().append(A + B)
    (table.directory / "_temporary/0/_temporary/attempt_1/dt=a").mkdir(parents=True)
    with pytest.raises(Refused, match="Another job is writing"):
        wh.remove(table.name, where="dt = 'a'").apply()
    wh.remove(table.name, where="dt = 'b'").apply()
    table.assert_rows(A)


def test_a_partition_added_just_before_the_renames_is_carried_over(wh, make_table):
    table = make_table().append(A, A)
    watched(wh, Rival("rename", lambda: append(table, FRESH_C), after=False)).rebuild(table.name).apply()
    assert_ordinary(table, A + FRESH_C)


def test_a_table_created_between_the_renames_is_named_and_left_alone(wh, spark, make_table):
    table = make_table().append(A, A)
    with pytest.raises(EngineFailure):
        watched(wh, Rival("rename", lambda: spark.sql(f"CREATE TABLE {table.name} (x int)"))).rebuild(
            table.name
        ).apply()
    with pytest.raises(Refused, match=f"Someone created {table.name}"):
        wh.resume(table.name)
    spark.sql(f"DROP TABLE {table.name}")
    assert wh.resume(table.name).changed
    assert_ordinary(table, A)


def test_a_stalled_owners_late_set_location_is_found_and_mended(wh, spark, make_table):
    table = make_table().append(A)
    reingest(wh, table)
    spark.sql(
        f"ALTER TABLE {table.name} PARTITION (dt = 'a') SET LOCATION '{next(table.vault.glob('runs/*/stand-in/*'))}'"
    )
    assert [it.kind for it in wh.check(table.name).findings] == ["stray_file"]
    wh.load(table.frame(B), table.name)
    assert wh.check(table.name).findings == []
    assert_ordinary(table, FRESH_A + B)


def test_two_upserts_never_leave_one_key_in_two_partitions(wh, make_table):
    table, options = make_table().append(B), {"mode": "upsert", "key": "id", "latest_by": "version"}
    other = Rival("write", lambda: wh.load(table.frame([(1, "first", 1, "a")]), table.name, **options))
    watched(wh, other).load(table.frame([(1, "second", 2, "c")]), table.name, **options)
    table.assert_rows([*B, (1, "second", 2, "c")])


def test_a_slow_contender_cannot_take_a_generation_that_has_come_and_gone(wh, make_table):
    table, held = make_table(), []

    def come_and_go():
        wh.resume(table.name)
        wh.resume(table.name)

    def record(name, arguments, perform):
        if name == "update_marker" and "released" in str(arguments):
            held.append(arguments[0].name[-1])
        return rival(name, arguments, perform)

    rival = Rival("create_marker", come_and_go, after=False)
    watched(wh, record).resume(table.name)
    assert held == ["3"]


def test_a_live_owner_is_waited_for_and_a_stalled_one_is_stopped(wh, make_table):
    table = make_table().append(A, A)
    impatient = Warehouse(wh.engine, Settings(lock_wait=timedelta(seconds=0.5)))

    def contend():
        assert "for dedupe" in wh.status(table.name).lock
        with pytest.raises(Refused, match="is locked by"):
            impatient.resume(table.name)
        stalled.set()
        wh.resume(table.name)

    def hook(name, arguments, perform):
        if name == "update_marker" and stalled.is_set():
            die()
        return rival(name, arguments, perform)

    stalled, rival = threading.Event(), Rival("write_document", contend)
    with pytest.raises(Refused, match="another took over"):
        watched(wh, hook).dedupe(table.name).apply()
    assert_ordinary(table, A)


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda text: text[:50], "is damaged"), (lambda text: text.replace('"format":2', '"format":3'), "upgrade")],
)
def test_a_bad_record_stops_a_run_and_loses_nothing(wh, make_table, damage, message):
    table = make_table().append(A, A)
    run = wh.dedupe(table.name).apply()
    record = next(table.vault.glob("records/*.commit/*"))
    shutil.copy(record, good := record.with_name(".good"))
    record.write_text(damage(record.read_text()))
    with pytest.raises((Refused, EngineFailure), match=message):
        wh.undo(run.id)
    good.replace(record)
    wh.undo(run.id).apply()
    table.assert_rows(A + A)


def test_an_upsert_joins_a_partition_that_another_job_created_first(wh, make_table):
    table = make_table().append([(1, "old", 1, "b")])
    racing = watched(wh, Rival("write_document", die))
    with pytest.raises(EngineFailure):
        racing.load(table.frame([(1, "moved", 2, "a")]), table.name, mode="upsert", key="id", latest_by="version")
    append(table)
    wh.resume(table.name)
    assert_ordinary(table, [(1, "moved", 2, "a"), *THEIRS])


@sweep
def test_an_append_whose_new_directory_was_cleared_lands_on_its_retry(wh, make_table):
    table, options = make_table().append(B), {"mode": "append", "batch_id": "x"}
    with pytest.raises(EngineFailure):
        watched(wh, Rival("move", die)).load(table.frame(FRESH_A), table.name, **options)
    overwrite(table)
    wh.load(table.frame(FRESH_A), table.name, **options)
    assert_ordinary(table, B + THEIRS + FRESH_A)


@sweep
def test_a_write_to_a_new_partition_that_waits_for_a_full_refresh_survives(wh, make_table):
    table = make_table().append(B)
    with pytest.raises(EngineFailure):
        watched(wh, Rival("add_partitions", die)).load(table.frame(FRESH_A), table.name, mode="full_refresh")
    append(table)
    wh.resume(table.name)
    assert_ordinary(table, FRESH_A + THEIRS)


@sweep
def test_an_undo_gives_way_to_a_file_that_takes_its_name_and_can_be_tried_again(wh, spark, make_table):
    table = make_table(storage="text")

    def load_as_hive_does(text):
        spark.sql(f"ALTER TABLE {table.name} ADD PARTITION (dt = 'a')")
        (table.directory / "dt=a/000000_0").write_text(text)

    load_as_hive_does("1\x01pen\x011\n")
    removal = wh.remove(table.name, where="dt = 'a'").apply()
    with pytest.raises(EngineFailure):
        watched(wh, Rival("write_document", die)).undo(removal.id).apply()
    load_as_hive_does("99\x01theirs\x011\n")
    assert wh.resume(table.name).state == "superseded"
    table.assert_rows(THEIRS)
    wh.remove(table.name, where="dt = 'a'").apply()
    wh.undo(removal.id).apply()
    table.assert_rows(A[:1])


def test_an_undo_and_an_expiry_that_were_planned_together_lose_no_row(wh, make_table):
    table = make_table().append(A, A)
    run = wh.dedupe(table.name).apply()
    expiry = wh.expire(table.name, older_than="0s")
    undone = wh.undo(run.id).apply()
    expiry.apply()
    table.assert_rows(A + A)

    run = wh.undo(undone.id).apply()
    expiring = Rival("create_marker", lambda: wh.expire(table.name, older_than="0s").apply(), after=False)
    with pytest.raises(Refused, match="is gone"):
        watched(wh, expiring).undo(run.id).apply()
    table.assert_rows(A)


@pytest.mark.parametrize("ends_last", [True, False])
def test_an_overwrite_in_an_old_stand_in_replaces_what_was_there_when_it_ended(
    wh, make_table, monkeypatch, caplog, ends_last
):
    monkeypatch.setattr("recovery.protocol.runs._RUNS_TO_DRAIN", 1)
    table, theirs = make_table().append(A), make_table().append(THEIRS)
    reingest(wh, table)
    (stand_in,) = table.vault.glob("runs/*/stand-in/*")
    wh.load(table.frame(A), table.name)
    stand_in.chmod(0o755)  # as for a superuser
    shutil.rmtree(stand_in)
    shutil.copytree(theirs.directory / "dt=a", stand_in, copy_function=shutil.copy)
    if not ends_last:
        wh.load(table.frame(FRESH_A), table.name, mode="append", batch_id="later")
    assert [it.kind for it in wh.check(table.name).findings] == ["stray_file"]
    assert not wh.resume(table.name).changed and "hive-recovery repair" in caplog.text  # it would retire files

    wh.repair(table.name).apply()

    assert_ordinary(table, THEIRS + FRESH_A * (not ends_last))
    assert not wh.resume(table.name).changed

    stand_in.chmod(0o755)
    shutil.copytree(make_table().append(A).directory / "dt=a", stand_in, dirs_exist_ok=True)
    wh.resume(table.name)
    assert_ordinary(table, THEIRS + FRESH_A * (not ends_last) + A)  # a second late job only appended


def test_a_snapshot_holds_all_of_a_write_that_lands_as_it_lists(wh, make_table):
    table = make_table().append(A)
    snapshot = watched(wh, Rival("list", lambda: append(table), about=f"{table.directory}/dt=a")).snapshot(table.name)
    wh.remove(table.name, where="dt = 'a'").apply()
    wh.restore(table.name, snapshot=snapshot.id).apply()
    table.assert_rows(A + THEIRS)
