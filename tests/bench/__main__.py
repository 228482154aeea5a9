"""python -m tests.bench [GROUP ...]"""

import argparse
import resource
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from recovery import Warehouse
from tests.bench import hiveserver2, interfaces, lineitem, shapes, snapshots
from tests.bench.harness import Bench
from tests.servers import cluster

# The upserts come last: delta-rs works inside this process, and would hide our own use of memory.
GROUPS = {
    group.__name__: group
    for group in (
        lineitem.repairs,
        lineitem.growth,
        lineitem.checks,
        lineitem.loads,
        interfaces.interfaces,
        hiveserver2.spark_thrift,
        hiveserver2.hive,
        hiveserver2.hive_without_dfs,
        shapes.small,
        shapes.formats,
        shapes.many_partitions,
        shapes.many_files,
        snapshots.snapshots,
        lineitem.upserts,
    )
}
ON_HDFS = ("repairs", "checks", "loads")


def main():
    parser = argparse.ArgumentParser(description="Times the verbs beside what people type by hand.")
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--scale", type=float, default=3, help="TPC-H's scale factor")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--directory", type=Path, help="keeps the generated data for the next run")
    parser.add_argument("--hdfs", action="store_true", help=f"puts the tables on HDFS; for {', '.join(ON_HDFS)}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as servers:
        directory = (options.directory or Path(temporary)).resolve()
        shutil.rmtree(directory / "tables", ignore_errors=True)
        conf, store = dict(Bench.conf), None
        if options.hdfs:
            hdfs = servers.enter_context(cluster.hdfs(Path(temporary, "hdfs")))
            conf |= hdfs.spark_settings | {"spark.sql.warehouse.dir": f"{(store := hdfs.url)}/warehouse"}
        bench = Bench(Warehouse.embedded(directory / "tables/warehouse", conf=conf), directory, options.rounds, store)
        for name in options.groups or (ON_HDFS if options.hdfs else GROUPS):
            GROUPS[name](bench, options.scale)
            print(f"  {name}: Python's peak so far is {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
        bench.spark.stop()


if __name__ == "__main__":
    main()
