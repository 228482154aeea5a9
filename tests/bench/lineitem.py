"""The reference: TPC-H lineitem by month, with twelve months written twice, the second time in another order."""

import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

from recovery.model.files import UUID

KEY, DAMAGED = "l_orderkey, l_linenumber", "dt BETWEEN '1995-01' AND '1995-12'"
RUNBOOK, ROW_NUMBER, PLAIN = "the classic runbook", "the ROW_NUMBER overwrite", "a plain overwrite"


class Lineitem:
    def __init__(self, bench, scale):
        self.bench, spark = bench, bench.spark
        generator = [Path(sys.executable).with_name("tpchgen-cli"), "parquet", f"-s{scale}", "--tables=lineitem"]
        raw = bench.files(f"raw-{scale}", lambda path: subprocess.run([*generator, f"--output-dir={path}"], check=True))
        rows = spark.read.parquet(str(raw)).withColumnRenamed("l_receiptdate", "version")
        self.schema = ", ".join(f"{name} {kind}" for name, kind in rows.dtypes)
        rows = rows.selectExpr("*", "date_format(l_shipdate, 'yyyy-MM') AS dt")

        def by_month(name, frame, *order):
            ordered = frame.repartition("dt").sortWithinPartitions("dt", *order)
            return bench.files(f"{name}-{scale}", ordered.write.partitionBy("dt").parquet)

        self.clean = by_month("clean", rows, "l_orderkey")
        self.months = spark.read.parquet(str(self.clean)).where(DAMAGED)
        self.replay = by_month("replay", self.months, "l_partkey")
        self.copy = bench.files(f"copy-{scale}", self._copy_months)
        self.mixed = by_month("mixed", self.months.unionAll(self.months), "l_partkey")
        self.healthy = bench.files(f"healthy-{scale}", self._link_other_months)
        self.rows = spark.read.parquet(str(self.clean)).count()

    def table(self, *sources):
        return self.bench.table(self.schema, *(sources or (self.clean, self.replay)))

    def _copy_months(self, path):
        job = str(uuid.uuid4())
        for file in self.clean.glob("dt=1995-*/part-*"):
            os.makedirs(f"{path}/{file.parent.name}", exist_ok=True)
            shutil.copy(file, f"{path}/{file.parent.name}/{UUID.sub(job, file.name)}")

    def _link_other_months(self, path):
        shutil.copytree(self.clean, path, copy_function=os.link, ignore=shutil.ignore_patterns("dt=1995-*", "*_SUCC*"))

    def runbook(self, table):
        sql = self.bench.spark.sql
        self.months.createOrReplaceTempView("clean_months")
        sql(f"CREATE TABLE {table}_new LIKE {table}")
        sql(f"INSERT OVERWRITE TABLE {table}_new PARTITION (dt) SELECT * FROM {table} WHERE NOT ({DAMAGED})")
        sql(f"INSERT INTO {table}_new PARTITION (dt) SELECT * FROM clean_months")
        sql(f"ALTER TABLE {table} RENAME TO {table}_old")
        sql(f"ALTER TABLE {table}_new RENAME TO {table}")
        return table


def repairs(bench, scale):
    data, wh, spark = Lineitem(bench, scale), bench.wh, bench.spark
    bench.time(RUNBOOK, data.runbook, data.table, lambda table: spark.sql(f"DROP TABLE {table}"))
    bench.time(ROW_NUMBER, lambda table: bench.row_number(table, KEY, DAMAGED), data.table)
    table, copied, mixed = data.table(), data.table(data.clean, data.copy), data.table(data.healthy, data.mixed)
    by_key = {"key": KEY, "latest_by": "version", "where": DAMAGED}
    bench.repair("dedupe", table, data.rows, lambda: wh.dedupe(table).apply())
    bench.repair("dedupe, equal bytes", copied, data.rows, lambda: wh.dedupe(copied).apply())
    bench.repair("dedupe by key", table, data.rows, lambda: wh.dedupe(table, **by_key).apply())
    bench.repair("dedupe by key, every file rewritten", mixed, data.rows, lambda: wh.dedupe(mixed, **by_key).apply())
    print(f"  {'undo of dedupe':<64}{bench.seconds['undo of dedupe']:7.2f} s")
    bench.faster("dedupe", ROW_NUMBER, 3)
    bench.faster("dedupe", RUNBOOK, 7)
    bench.faster("dedupe, equal bytes", ROW_NUMBER, 8)
    bench.faster("dedupe by key", ROW_NUMBER, 2)
    bench.within("dedupe by key, every file rewritten", ROW_NUMBER, 1.3)


def growth(bench, scale):
    data, wh, spark = Lineitem(bench, scale), bench.wh, bench.spark
    table = data.table()
    bench.repair("dedupe", table, data.rows, lambda: wh.dedupe(table).apply())

    def more_partitions(path):
        file = next(data.clean.glob("dt=1996-01/part-*"))
        for number in range(9 * 84):
            os.makedirs(f"{path}/dt=x{number}")
            os.link(file, f"{path}/dt=x{number}/{file.name}")

    larger = data.table(data.clean, data.replay, bench.files(f"more-{scale}", more_partitions))
    rows = spark.table(larger).count() - data.months.count()
    bench.repair("dedupe, ten times the partitions", larger, rows, lambda: wh.dedupe(larger).apply())
    bench.within("dedupe, ten times the partitions", "dedupe", 1.3)


def checks(bench, scale):
    data = Lineitem(bench, scale)
    table = data.table()

    def twelve(report):
        assert [finding.kind for finding in report.findings] == ["repeated_write"] * 12

    count = f"SELECT count(*), count(DISTINCT {KEY}) FROM {table}"
    bench.time("COUNT(DISTINCT key)", lambda _: bench.spark.sql(count).collect())
    bench.time("check", lambda _: bench.wh.check(table), after=twelve)
    bench.faster("check", "COUNT(DISTINCT key)", 4)


def loads(bench, scale):
    data, wh = Lineitem(bench, scale), bench.wh
    bench.time(PLAIN, lambda table: data.months.write.insertInto(table, overwrite=True), data.table)
    table = data.table()
    bench.repair("load, overwrite", table, data.rows, lambda: wh.load(data.months, table, where=DAMAGED))
    bench.within("load, overwrite", PLAIN, 2)


def upserts(bench, scale):
    from deltalake import DeltaTable, convert_to_deltalake
    from deltalake.schema import Field, Schema
    from pyarrow import dataset

    data, spark = Lineitem(bench, scale), bench.spark
    newer = data.months.where("dt = '1995-06' AND l_orderkey % 10 = 1")
    newer = newer.withColumn("version", newer.version + 1)
    source, table = bench.files(f"newer-{scale}", newer.write.parquet), data.table(data.clean)

    def delta_table():
        home = bench.directory / "tables" / data.table(data.clean)
        convert_to_deltalake(home, partition_by=Schema([Field("dt", "string")]), partition_strategy="hive")
        return DeltaTable(home)

    def merge(target):
        same_key = " AND ".join(f"t.{name} = s.{name}" for name in KEY.split(", "))
        merging = target.merge(dataset.dataset(source).to_table(), same_key, source_alias="s", target_alias="t")
        merging.when_matched_update_all("s.version >= t.version").when_not_matched_insert_all().execute()

    def upsert():
        return bench.wh.load(spark.read.parquet(str(source)), table, mode="upsert", key=KEY, latest_by="version")

    bench.repair("load, upsert", table, data.rows, upsert)
    bench.time("delta-rs's MERGE", merge, delta_table)
    bench.within("load, upsert", "delta-rs's MERGE")
