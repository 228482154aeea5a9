"""The metastore and the two SQL servers, all from pyspark's jars.

Each takes `storage`, the HDFS or S3 servers whose tables it must reach, and further `settings` and `classpath`.
"""

import subprocess
from contextlib import contextmanager

from tests.servers import process
from tests.servers.process import HOST, JAVA_SOURCES, Server

COMMANDS_BUT_DFS = "set,reset,add,list,delete,reload,compile"
OPEN_GRANTS = {
    "hive.security.authorization.manager": (
        "org.apache.hadoop.hive.ql.security.authorization.DefaultHiveAuthorizationProvider"
    )
}


@contextmanager
def metastore(directory, *, storage=(), settings=None, classpath=(), port=None):
    """Hive 2.3's metastore on Derby. Give the same directory and port again to restart it."""
    directory, port = process.prepare(directory), port or process.free_port()
    site = {
        "javax.jdo.option.ConnectionURL": f"jdbc:derby:{directory / 'derby'};create=true",
        "hive.metastore.warehouse.dir": (directory / "warehouse").as_uri(),
        "hive.metastore.schema.verification": "false",
        "datanucleus.schema.autoCreateAll": "true",
    } | (settings or {})
    process.write_site(directory / "conf/hive-site.xml", site)
    classes = _compiled(directory, JAVA_SOURCES / "Metastore.java", JAVA_SOURCES / "hive/LlapSigner.java")
    command = process.java(directory, _jars(storage, [classes, *classpath]), "Metastore", port)
    url = f"thrift://{HOST}:{port}"
    client = {
        "spark.sql.catalogImplementation": "hive",
        "spark.hadoop.hive.metastore.uris": url,
        "spark.sql.warehouse.dir": site["hive.metastore.warehouse.dir"],
    }
    with process.running("metastore", command, directory, lambda: process.accepts(port)):
        yield Server(url, port, directory, client)


@contextmanager
def spark_thrift(directory, metastore, *, storage=(), settings=None, classpath=(), java_options=()):
    """Spark's Thrift server. `settings` are Spark's."""
    directory, port = process.prepare(directory), process.free_port()
    extra_jars = Server("", 0, directory, classpath=tuple(classpath))
    spark = {
        "spark.master": "local[2]",
        "spark.ui.enabled": "false",
        "spark.driver.host": HOST,
        "spark.driver.memory": "1g",
        "spark.driver.extraJavaOptions": " ".join([*process.jvm_options(directory), *java_options]),
        "spark.sql.shuffle.partitions": "2",
        **process.client_settings(metastore, *storage, extra_jars),
        **(settings or {}),
    }
    process.write_site(directory / "conf/hive-site.xml", _hiveserver2_site(directory, port, metastore, spark))
    command = [
        process.spark_home() / "bin/spark-submit",
        *(argument for key, value in spark.items() for argument in ("--conf", f"{key}={value}")),
        *("--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"),
    ]
    environment = process.spark_environment(directory)
    with process.running("spark-thrift", command, directory, lambda: process.accepts(port), environment):
        yield Server(f"hive://{HOST}:{port}", port, directory, metastore.spark_settings)


@contextmanager
def hive(directory, metastore, *, storage=(), settings=None, classpath=(), block_dfs=False, java_options=()):
    """Hive 2.3's own engine, on local MapReduce. It runs statements synchronously, so it can't cancel them."""
    directory, port = process.prepare(directory), process.free_port()
    site = {
        **_hiveserver2_site(directory, port, metastore, settings or {}),
        "hadoop.tmp.dir": directory / "tmp/hadoop",
        "hive.cbo.enable": "false",  # pyspark leaves Calcite out
        "hive.exec.counters.pull.interval": "50",
        "hive.exec.submit.local.task.via.child": "false",
        "hive.exec.submitviachild": "false",
        "hive.execution.engine": "mr",
        "hive.server2.logging.operation.enabled": "false",
        "mapreduce.framework.name": "local",
        "mapreduce.jobtracker.staging.root.dir": directory / "tmp/staging",
        "mapreduce.task.io.sort.mb": "16",
        "mapreduce.client.completion.pollinterval": "50",
        # With dfs the server is an open one, which shows grants to anyone. Hive's default shows them to admins.
        **({"hive.security.command.whitelist": COMMANDS_BUT_DFS} if block_dfs else OPEN_GRANTS),
        **(settings or {}),
    }
    process.write_site(directory / "conf/hive-site.xml", site)
    classes = _compiled(directory, *(JAVA_SOURCES / "hive").glob("*.java"))
    command = process.java(directory, _jars(storage, [classes, *classpath]), *java_options, "HiveServer")
    with process.running("hive", command, directory, lambda: process.accepts(port)):
        yield Server(f"hive://{HOST}:{port}", port, directory, metastore.spark_settings)


def _compiled(directory, *sources):
    classes = directory / "classes"
    javac = [process.jdk_tool("javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "-d", classes]
    subprocess.run([*javac, "-cp", process.spark_jars(), *sources], check=True)
    return classes


def _hiveserver2_site(directory, port, metastore, settings):
    if any(key.endswith("hive.server2.transport.mode") for key in settings):
        raise ValueError("HTTP mode listens on every interface. Put tests.servers.front before a binary server.")
    return {
        "hive.exec.scratchdir": (directory / "tmp/scratch").as_uri(),
        "hive.metastore.uris": metastore.url,
        "hive.server2.enable.doAs": "false",
        "hive.server2.thrift.bind.host": HOST,
        "hive.server2.thrift.port": port,
        "hive.server2.transport.mode": "binary",
    }


def _jars(storage, classpath):
    return [*classpath, *(jar for server in storage for jar in server.classpath), process.spark_jars()]
