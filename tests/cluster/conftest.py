"""Spark with executors of its own, a standalone metastore, HDFS and S3. A process has one Spark, so these run alone."""

import uuid
from contextlib import ExitStack
from functools import partial

import pytest

from recovery import Warehouse
from recovery.engines.spark.startup import start_configured
from tests.conftest import LEAN_SPARK, QUICK
from tests.servers import sql
from tests.servers.process import client_settings, free_port
from tests.tables import PlainTable


class MetastoreProcess:
    """It comes back on the same port, with the same database."""

    def __init__(self, directory, storage):
        self._running, self._start = ExitStack(), partial(sql.metastore, directory, storage=storage, port=free_port())

    def start(self):
        self.stop()
        self.server = self._running.enter_context(self._start())

    def stop(self):
        self._running.close()


@pytest.fixture(scope="session")
def metastore_process(tmp_path_factory, hdfs, s3):
    process = MetastoreProcess(tmp_path_factory.mktemp("cluster_metastore"), (hdfs, s3))
    process.start()
    yield process
    process.stop()


@pytest.fixture(scope="session")
def cluster_metastore(metastore_process):
    return metastore_process.server


@pytest.fixture(scope="session")
def cluster_wh(cluster_metastore, hdfs, s3, spark_standalone):
    conf = LEAN_SPARK | client_settings(cluster_metastore, hdfs, s3, spark_standalone) | {"spark.ui.enabled": "false"}
    spark = start_configured(conf, verbose=False)
    spark.conf.set("hive.exec.dynamic.partition.mode", "nonstrict")
    yield Warehouse.on_spark(spark, QUICK)
    spark.stop()


@pytest.fixture
def wh(cluster_wh):
    return cluster_wh


@pytest.fixture
def spark(cluster_wh):
    return cluster_wh.spark


class RemoteTable(PlainTable):
    """Its files are read with Spark's own binaryFile source."""

    def __init__(self, spark, root, **options):
        self.root = f"{root}/{uuid.uuid4().hex[:8]}"
        super().__init__(spark, None, extra=f"LOCATION '{self.root}/orders'", **options)
        self.directory = f"{self.root}/orders"

    def files(self, directory=None):
        reader = self.spark.read.format("binaryFile").option("recursiveFileLookup", "true")
        return {row.path: bytes(row.content) for row in reader.load(directory or self.directory).collect()}


@pytest.fixture
def table_in(request, spark):
    return lambda store, **options: RemoteTable(spark, request.getfixturevalue(store).url, **options)
