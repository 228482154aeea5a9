"""Who may read and change what, on HDFS with permissions on."""

from contextlib import contextmanager

import pytest

from recovery import Refused, Warehouse
from tests.cluster.paths import HadoopPath
from tests.conftest import QUICK
from tests.core.cases import A, B

pytestmark = pytest.mark.cluster


@contextmanager
def logged_in_as(spark, user):
    """Gives a warehouse whose file operations are that user's. The tests' own user is HDFS's superuser."""
    users = spark._jvm.org.apache.hadoop.security.UserGroupInformation
    before = users.getLoginUser()
    users.setLoginUser(users.createRemoteUser(user))
    try:
        yield Warehouse.on_spark(spark, QUICK)
    finally:
        users.setLoginUser(before)


def assert_closed(spark, user, path):
    with logged_in_as(spark, user), pytest.raises(Exception, match="Permission denied"):
        HadoopPath(spark, str(path)).iterdir()


def test_the_vault_is_no_more_readable_than_the_table_and_a_partition_keeps_its_access(wh, spark, table_in):
    table = table_in("hdfs").append(A, A)
    home = HadoopPath(spark, table.directory)
    for path in (home, home / "dt=a"):
        path.set_access("etl", "sales", "750")

    wh.dedupe(table.name, distinct=True).apply()

    assert (home / "dt=a").access() == ("etl", "sales", "rwxr-x---")
    runs = HadoopPath(spark, wh.status(table.name).vault) / "runs"
    assert_closed(spark, "visitor", runs)
    (run,) = runs.iterdir()
    with logged_in_as(spark, "etl"):
        HadoopPath(spark, f"{runs}/next").write_text("though another user's run came first")
        with pytest.raises(Exception, match="Permission denied"):  # as a job that began during the switch would
            HadoopPath(spark, f"{run}/stand-in/dt=a/late").write_text("")


def test_a_partition_that_is_closed_in_an_open_table_is_closed_in_the_vault(wh, spark, table_in):
    table = table_in("hdfs").append(A + B, A + B)
    (HadoopPath(spark, table.directory) / "dt=a").set_access("etl", "sales", "700")

    wh.snapshot(table.name)
    wh.rebuild(table.name).apply()

    vault = HadoopPath(spark, wh.status(table.name).vault)
    holders = [path for path in vault.rglob("*") if path.name == "dt=a" and path.iterdir()]
    assert len(holders) == 4  # the snapshot, the retired files, the stand-in and the backup
    for path in holders:
        assert_closed(spark, "visitor", path)


def test_a_user_who_may_not_move_the_files_is_refused_before_the_commit(spark, table_in):
    table = table_in("hdfs").append(A, A)
    home, files = HadoopPath(spark, table.directory), table.files()
    for path in (HadoopPath(spark, table.root), home):
        path.set_access("etl", "sales", "775")

    with logged_in_as(spark, "etl") as wh:
        with pytest.raises(Refused, match=r"may not move files in .*/dt=a\. Nothing was changed"):
            wh.dedupe(table.name).apply()
        assert (wh.history(table.name), table.files()) == ([], files)

    (home / "dt=a").set_access("etl", "sales", "775")
    with logged_in_as(spark, "etl") as wh:
        run = wh.dedupe(table.name).apply()
        table.assert_rows(A)
        wh.undo(run.id).apply()
        wh.expire(table.name, older_than="0s").apply()
    assert table.files() == files


def test_a_colleague_undoes_what_another_user_did(spark, table_in):
    table = table_in("hdfs").append(A, A)
    home = HadoopPath(spark, table.directory)
    for path in (HadoopPath(spark, table.root), home, home / "dt=a"):
        path.set_access("etl", "sales", "777")  # this HDFS knows no user's groups
    with logged_in_as(spark, "etl") as wh:
        run = wh.dedupe(table.name).apply()
    with logged_in_as(spark, "colleague") as wh:
        wh.undo(run.id).apply()
    table.assert_rows(A + A)
