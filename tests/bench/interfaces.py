"""The reference repair from a cold start: the command and spark-submit, beside the same overwrite in spark-sql."""

import os
import subprocess
import sys
from pathlib import Path

from jobs import repair
from tests.bench.lineitem import DAMAGED, KEY, Lineitem
from tests.servers import process, sql

BY_HAND = "the ROW_NUMBER overwrite, spark-sql"


def interfaces(bench, scale):
    data, directory = Lineitem(bench, scale), bench.directory / "tables/interfaces"
    with sql.metastore(directory) as metastore:
        conf = metastore.spark_settings | bench.conf
        conf |= {"spark.driver.memory": "4g", "spark.sql.shuffle.partitions": "4", "spark.ui.enabled": "false"}
        options = [word for setting in conf.items() for word in ("--conf", "=".join(setting))]
        environment = os.environ | process.spark_environment(directory) | {"PYSPARK_PYTHON": sys.executable}

        def run(program, *words):
            words = [Path(sys.executable).with_name(program), *options, *words]
            subprocess.run(words, env=environment, cwd=directory, check=True, capture_output=True)

        def registered():
            run("spark-sql", "-e", ";".join(bench.definition(table := data.table(), data.schema)))
            return table

        def timed(label, action):
            def is_repaired(table):
                assert bench.spark.read.parquet(bench.location(table)).count() == data.rows

            bench.time(label, lambda table: run(*action(table)) or table, registered, is_repaired)

        timed(BY_HAND, lambda it: ["spark-sql", "-e", bench.row_number_hql(it, KEY, DAMAGED)])
        timed("dedupe, the command", lambda it: ["hive-recovery", "--warehouse", "spark", "dedupe", it, "--apply"])
        timed("dedupe, spark-submit", lambda it: ["spark-submit", repair.__file__, "dedupe", it, "--apply"])
    bench.faster("dedupe, the command", BY_HAND)
    bench.faster("dedupe, spark-submit", BY_HAND)
