"""What other tools and people do to a table, without the toolkit's code."""

import os
import time
import uuid
from contextlib import contextmanager

import pytest

from recovery import Refused


def put_file(spark, path, select, kind="parquet", minutes_ago=0):
    """One file with the query's own columns, under a name of the caller's choice."""
    scratch = path.parent / f"_{uuid.uuid4().hex}"
    spark.sql(select).coalesce(1).write.format(kind).save(str(scratch))
    next(scratch.glob("part-*")).rename(path)
    for rest in scratch.iterdir():
        rest.unlink()
    scratch.rmdir()
    return dated(path, minutes_ago)


def put_text(path, content, minutes_ago=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return dated(path, minutes_ago)


def dated(path, minutes_ago):
    moment = time.time() - 60 * minutes_ago
    os.utime(path, (moment, moment))
    return path


def spark_name():
    return f"part-00000-{uuid.uuid4()}-c000"


@contextmanager
def configured(spark, name, value):
    spark.conf.set(name, value)
    try:
        yield
    finally:
        spark.conf.unset(name)


@contextmanager
def altered_by_hive(spark, name):
    """Gives the metastore's own object for the table, for what Spark's SQL can't say, and then stores it."""
    client = spark._jsparkSession.sharedState().externalCatalog().unwrapped().client()
    thread = spark._jvm.java.lang.Thread.currentThread()
    loader = thread.getContextClassLoader()
    thread.setContextClassLoader(client.clientLoader().classLoader())
    try:
        client.state().setCurrentSessionState(client.state())
        metastore = client.clientLoader().cachedHive().getMSC()
        yield (stored := metastore.getTable(*name.split(".")))
        metastore.alter_table(*name.split("."), stored)
    finally:
        thread.setContextClassLoader(loader)


@contextmanager
def refused(table, cause):
    """The block must be refused for this cause, and leave the table's files as they were."""
    files = table.files()
    with pytest.raises(Refused, match=cause):
        yield
    assert table.files() == files
