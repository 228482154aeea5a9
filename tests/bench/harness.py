"""Tables that cost nothing to reset, and a stopwatch."""

import itertools
import os
import shutil
import statistics
import time
from pathlib import Path
from types import MappingProxyType

from tests.cluster.paths import HadoopPath


class Bench:
    # What an expert would set, for both sides.
    conf = MappingProxyType(
        {
            "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
            "spark.sql.sources.partitionOverwriteMode": "dynamic",
        }
    )

    def __init__(self, wh, directory, rounds, store=None):
        """Tables live in `directory`, or under the URL `store`."""
        self.wh, self.spark, self.directory, self.rounds, self.store = wh, wh.spark, Path(directory), rounds, store
        self.seconds, self._numbers = {}, itertools.count()

    def files(self, name, write):
        """A directory of data, which `write(path)` fills once."""
        path = self.directory / "data" / name
        if not (path / "_SUCCESS").exists():
            shutil.rmtree(path, ignore_errors=True)
            write(str(path))
            (path / "_SUCCESS").touch()
        return path

    def table(self, schema, *sources, storage="PARQUET"):
        """A new external table of hard links to the files in these directories."""
        name = f"bench_{next(self._numbers)}"
        home = self.directory / "tables" / name
        for source in sources:
            shutil.copytree(source, home, copy_function=os.link, dirs_exist_ok=True, ignore=_markers)
        if self.store:
            there = HadoopPath(self.spark, self.location(name))
            there.system.copyFromLocalFile(HadoopPath(self.spark, f"file:{home}").java, there.java)
        for statement in self.definition(name, schema, storage):
            self.spark.sql(statement)
        return name

    def location(self, table):
        return f"{self.store or self.directory}/tables/{table}"

    def definition(self, table, schema, storage="PARQUET"):
        clauses = f"PARTITIONED BY (dt string) STORED AS {storage} LOCATION '{self.location(table)}'"
        return [f"CREATE EXTERNAL TABLE {table} ({schema}) {clauses}", f"MSCK REPAIR TABLE {table}"]

    def time(self, label, action, before=lambda: None, after=lambda result: None, rounds=None):
        """The median time of `action(before())`. `after` checks its result, and resets."""
        times = []
        for _ in range(rounds or self.rounds):
            given = before()
            started = time.perf_counter()
            result = action(given)
            times.append(time.perf_counter() - started)
            after(result)
        self.seconds[label] = statistics.median(times)
        print(f"  {label:<64}{self.seconds[label]:7.2f} s   ({min(times):.2f} to {max(times):.2f})", flush=True)

    def repair(self, label, table, rows, run, rounds=None):
        """Times one of our runs, checks the table's row count with plain Spark, and undoes it."""

        def undo(done):
            assert done.changed and self.spark.table(table).count() == rows
            started = time.perf_counter()
            self.wh.undo(done.id).apply()
            self.seconds[f"undo of {label}"] = time.perf_counter() - started

        self.time(label, lambda _: run(), after=undo, rounds=rounds)

    def row_number(self, table, key, where):
        self.spark.sql(self.row_number_hql(table, key, where))

    def row_number_hql(self, table, key, where):
        """What an expert would type: unverified, and with no way back."""
        columns = ", ".join(self.spark.table(table).columns)
        ranked = (
            f"SELECT *, ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY version DESC) AS n FROM {table} WHERE {where}"
        )
        return f"INSERT OVERWRITE TABLE {table} PARTITION (dt) SELECT {columns} FROM ({ranked}) WHERE n = 1"

    def faster(self, ours, theirs, target=None):
        ratio = self.seconds[theirs] / self.seconds[ours]
        verdict = "" if target is None else f"  (target {target}: {'met' if ratio >= target else 'MISSED'})"
        print(f"= {ours}: {ratio:.2f}x as fast as {theirs}{verdict}", flush=True)

    def within(self, ours, theirs, target=None):
        ratio = self.seconds[ours] / self.seconds[theirs]
        verdict = "" if target is None else f"  (target {target}: {'met' if ratio <= target else 'MISSED'})"
        print(f"= {ours}: {ratio:.2f}x the time of {theirs}{verdict}", flush=True)


def _markers(directory, names):
    return [name for name in names if "_SUCCESS" in name]
