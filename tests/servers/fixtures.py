"""The servers as pytest fixtures. Each starts on first use and lasts for the session."""

import pytest

from tests.servers import cluster, sql


def _server_fixture(name, start, *needs, **options):
    @pytest.fixture(scope="session", name=name)
    def fixture(request, tmp_path_factory):
        with start(tmp_path_factory.mktemp(name), *map(request.getfixturevalue, needs), **options) as server:
            yield server

    return fixture


# Tables on the local file system: marker `servers`.
metastore = _server_fixture("metastore", sql.metastore)
spark_thrift_server = _server_fixture("spark_thrift_server", sql.spark_thrift, "metastore")
hive_server = _server_fixture("hive_server", sql.hive, "metastore")
hive_server_without_dfs = _server_fixture("hive_server_without_dfs", sql.hive, "metastore", block_dfs=True)

# Tables on HDFS or S3: marker `cluster`.
hdfs = _server_fixture("hdfs", cluster.hdfs)
s3 = _server_fixture("s3", cluster.s3)
spark_standalone = _server_fixture("spark_standalone", cluster.spark_standalone)
