"""Repairs through HiveServer2, against the overwrite that an expert would type on the same server."""

import os
import shutil
import statistics
import tempfile
import time
import uuid
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from recovery import Warehouse
from tests.contract.sites import pyhive_sql
from tests.servers import sql

OPTIMIZING = "-XX:TieredStopAtLevel=4"  # as in production; the tests do without that compiler
SERVERS = {
    "spark_thrift": partial(sql.spark_thrift, settings={"spark.driver.memory": "3g"}, java_options=[OPTIMIZING]),
    "hive": partial(sql.hive, java_options=[OPTIMIZING, "-Xmx3g"]),
    "hive_without_dfs": partial(sql.hive, java_options=[OPTIMIZING, "-Xmx3g"], block_dfs=True),
}
WARM_UP_ROWS = 100_000
DAYS = 2
STRIDE = 104_729  # a prime, so that it suits any scale
COLUMNS = "id bigint, customer bigint, amount double, note string, version int"
NAMES = "id, customer, amount, note, version, dt"


def generated(rows, version, where="true", stride=1):
    """Another `stride`, prime to `rows`, gives the same rows in another order, and so files with other bytes."""
    thousand = "posexplode(split(space(999), ' '))"
    return f"""
        SELECT n AS id, pmod(n * 7919, 100003), pmod(n, 9973) / 7, md5(CAST(n AS string)), {version}, pmod(n, {DAYS})
        FROM (
          SELECT pmod(CAST(a * 1000 + b AS bigint) * {stride}, {rows}) AS n
          FROM (SELECT posexplode(split(space({rows // 1000 - 1}), ' ')) AS (a, x)) thousands
          LATERAL VIEW {thousand} units AS b, y
        ) numbers WHERE {where}"""


def measure(server, directory, rows, rounds):
    run, wh = pyhive_sql(server), Warehouse.on_hiveserver2(server.url)

    def table(files=None):
        name = f"bench_{uuid.uuid4().hex[:8]}"
        if files:
            shutil.copytree(directory / files, directory / name, copy_function=os.link)
        storage = f"PARTITIONED BY (dt string) STORED AS PARQUET LOCATION '{directory / name}'"
        run(f"CREATE EXTERNAL TABLE {name} ({COLUMNS}) {storage}")
        run(f"MSCK REPAIR TABLE {name}")
        return name

    def written(*selects):
        name = table()
        for select in selects:
            run(f"INSERT INTO {name} PARTITION (dt) {select}")
        return name

    def by_hand(name):
        ranked = f"SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY version DESC) AS n FROM {name}"
        if "spark" in server.directory.name:
            run("SET spark.sql.sources.partitionOverwriteMode=dynamic")
        run(f"INSERT OVERWRITE TABLE {name} PARTITION (dt) SELECT {NAMES} FROM ({ranked}) r WHERE n = 1")

    def timed(label, files, action, baseline=None):
        times = []
        for _ in range(rounds):
            name, started = table(files), time.perf_counter()
            action(name)
            times.append(time.perf_counter() - started)
            run("SET hive.compute.query.using.stats=false")
            if "spark" in server.directory.name:
                run(f"REFRESH TABLE {name}")
            assert run(f"SELECT count(*) FROM {name}") == [(rows,)]
        seconds = statistics.median(times)
        print(f"  {label:<44}{seconds:6.1f} s" + (f"  {seconds / baseline:.2f}x" if baseline else ""), flush=True)
        return seconds

    def by_key(name):
        wh.dedupe(name, key="id", latest_by="version").apply()

    replayed = written(generated(rows, 1), generated(rows, 1, stride=STRIDE))
    baseline = timed("replayed: ROW_NUMBER overwrite", replayed, by_hand)
    timed("replayed: dedupe (target under 1x)", replayed, lambda name: wh.dedupe(name).apply(), baseline)
    timed("replayed: dedupe by key (target 2x)", replayed, by_key, baseline)
    corrected = written(generated(rows, 1), generated(rows, 2, "pmod(n, 11) = 0"))
    baseline = timed("corrected: ROW_NUMBER overwrite", corrected, by_hand)
    timed("corrected: dedupe by key (target 2x)", corrected, by_key, baseline)


def _on(name, bench, scale):
    with (
        tempfile.TemporaryDirectory() as scratch,
        sql.metastore(Path(scratch, "metastore")) as metastore,
        SERVERS[name](Path(scratch, name), metastore) as server,
    ):
        with redirect_stdout(None):
            measure(server, Path(scratch), WARM_UP_ROWS, 1)
        for rows in (round(thousands * scale / 3) * 1000 for thousands in (1000, 5000)):
            print(f"{name}, {rows:,} rows in {DAYS} partitions, median of {bench.rounds}", flush=True)
            measure(server, Path(scratch), rows, bench.rounds)


def spark_thrift(bench, scale):
    _on("spark_thrift", bench, scale)


def hive(bench, scale):
    _on("hive", bench, scale)


def hive_without_dfs(bench, scale):
    _on("hive_without_dfs", bench, scale)
