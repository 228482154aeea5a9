"""The verbs on HDFS and on S3, and with a full quota or no metastore."""

import pytest

from recovery import EngineFailure
from tests.core.cases import CASES, DAMAGED, FRESH_A, WRITES, A, B
from tests.core.faults import Rival, watched

pytestmark = pytest.mark.cluster
STORES = ["hdfs", "s3"]


@pytest.mark.parametrize("verb", CASES)
@pytest.mark.parametrize("store", STORES)
def test_a_verb_is_right_repeatable_and_undone(wh, table_in, store, verb):
    table = table_in(store).append(*WRITES)
    files = table.files()
    run = CASES[verb].run(wh, table)
    table.assert_rows(CASES[verb].rows)
    assert not CASES[verb].run(wh, table).changed

    wh.undo(run.id).apply()

    table.assert_rows(DAMAGED)
    assert table.files() == files


@pytest.mark.parametrize("store", STORES)
def test_an_interrupted_run_is_resumed_and_a_lost_table_restored(wh, spark, table_in, store):
    def die():
        raise EngineFailure("Killed.")

    table = table_in(store).append(A + B, A)
    assert [finding.kind for finding in wh.check(table.name).findings] == ["repeated_write"]
    with pytest.raises(EngineFailure, match="resume"):
        watched(wh, Rival("move", die)).load(table.frame(FRESH_A), table.name)
    table.assert_rows(FRESH_A + B)
    wh.resume(table.name)

    snapshot = wh.snapshot(table.name)
    spark.sql(f"DROP TABLE {table.name}")
    path = spark._jvm.org.apache.hadoop.fs.Path(table.directory)
    assert path.getFileSystem(spark._jsc.hadoopConfiguration()).delete(path, True)
    wh.restore(table.name, snapshot=snapshot.id).apply()
    wh.expire(table.name, older_than="0s").apply()

    table.assert_rows(FRESH_A + B)


@pytest.mark.parametrize("moment", ["write", "relocate"])
def test_a_metastore_restart_stops_a_load_and_its_retry_lands(wh, table_in, metastore_process, moment):
    table = table_in("hdfs").append(A + B)
    try:
        with pytest.raises(EngineFailure, match=r"(?i)connect|metastore|socket|transport"):
            watched(wh, Rival(moment, metastore_process.stop), lease=3).load(table.frame(FRESH_A), table.name)
    finally:
        metastore_process.start()
    table.assert_rows((A if moment == "write" else FRESH_A) + B)

    wh.load(table.frame(FRESH_A), table.name)

    table.assert_rows(FRESH_A + B)
    assert wh.check(table.name).findings == []


def test_a_full_quota_stops_a_load_and_loses_nothing(wh, spark, table_in):
    table = table_in("hdfs").append(A)
    root = spark._jvm.org.apache.hadoop.fs.Path(table.root)
    system = root.getFileSystem(spark._jsc.hadoopConfiguration())
    system.setQuota(root, 2**63 - 1, 1)
    with pytest.raises(EngineFailure, match=r"(?i)quota"):
        wh.load(table.frame(FRESH_A), table.name)
    table.assert_rows(A)

    system.setQuota(root, 2**63 - 1, -1)
    wh.load(table.frame(FRESH_A), table.name)
    table.assert_rows(FRESH_A)
