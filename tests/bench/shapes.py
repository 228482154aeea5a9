"""Tables that nothing was tuned for: tiny, of many partitions or files, wide, ORC and text."""

import os
import uuid

from recovery.model.files import UUID

SCHEMA = "id bigint, item string, version int"


def _rows(bench, count, partitions, more=()):
    values = ["id", "md5(CAST(id AS string)) AS item", "1 AS version", *more, f"concat('d', id % {partitions}) AS dt"]
    return bench.spark.range(count).selectExpr(*values)


def _compare(bench, name, rows, damaged, schema=SCHEMA, storage="PARQUET", rounds=None):
    """The partitions of `damaged` are written twice, in two row orders."""

    def write(frame, order):
        ordered = frame.repartition("dt").sortWithinPartitions("dt", order).write.partitionBy("dt")
        return {"PARQUET": ordered.parquet, "ORC": ordered.orc, "TEXTFILE": ordered.option("sep", "\x01").csv}[storage]

    sources = bench.files(name, write(rows, "id")), bench.files(f"{name} again", write(rows.where(damaged), "item"))
    _race(bench, name, lambda: bench.table(schema, *sources, storage=storage), damaged, rows.count(), rounds)


def _race(bench, name, make_table, damaged, rows, rounds):
    theirs, table = f"the ROW_NUMBER overwrite, {name}", make_table()
    bench.repair(f"dedupe, {name}", table, rows, lambda: bench.wh.dedupe(table).apply(), rounds)
    # Last, so that it can use the same table: at these sizes making one takes longer than either.
    bench.time(
        theirs,
        lambda it: bench.row_number(it, "id", damaged),
        make_table if rounds != 1 else lambda: table,
        rounds=rounds,
    )
    bench.faster(f"dedupe, {name}", theirs)


def small(bench, scale):
    rows = _rows(bench, 3000, 3)
    _compare(bench, "a small table", rows, "dt = 'd1'")
    table = bench.table(SCHEMA, bench.directory / "data/a small table", bench.directory / "data/a small table again")
    source = rows.where("dt = 'd1'")
    bench.repair("reingest, a small table", table, 3000, lambda: bench.wh.reingest(table, source=source).apply())


def formats(bench, scale):
    count = int(2_000_000 * scale)
    for name, storage in (("ORC", "ORC"), ("text", "TEXTFILE")):
        _compare(bench, name, _rows(bench, count, 12), "dt IN ('d1', 'd2', 'd3', 'd4')", storage=storage)
    wide = [f"CAST(hash(id, {n}) % 1000 AS {'string' if n % 3 else 'int'}) AS c{n}" for n in range(297)]
    rows = _rows(bench, count // 20, 4, wide)
    schema = ", ".join(f"{name} {kind}" for name, kind in rows.dtypes[:-1])
    _compare(bench, "300 columns", rows, "dt IN ('d1', 'd2')", schema)


def _linked(bench, name, *writes):
    """Gives a function that makes a table. Each write is (partition, number) pairs: a file of 100 rows for each."""
    rows = _rows(bench, 100, 1).drop("dt").coalesce(1)
    seeds = [bench.files(f"seed {order}", rows.sortWithinPartitions(order).write.parquet) for order in ("id", "item")]

    def write(path):
        for directory, places in zip(seeds, writes, strict=True):
            seed, job = next(directory.glob("part-*")), str(uuid.uuid4())
            for partition, number in places:
                os.makedirs(f"{path}/dt={partition}", exist_ok=True)
                file = UUID.sub(job, seed.name).replace("part-00000", f"part-{number:05}")
                os.link(seed, f"{path}/dt={partition}/{file}")

    return lambda: bench.table(SCHEMA, bench.files(name, write))


def many_partitions(bench, scale):
    days = [(f"d{number:05}", 0) for number in range(10_000)]
    table = _linked(bench, "many partitions", days, days[:1000])()
    bench.repair("dedupe, 10,000 partitions", table, 1_000_000, lambda: bench.wh.dedupe(table).apply(), 1)
    theirs = "the ROW_NUMBER overwrite, 10,000 partitions"
    bench.time(theirs, lambda _: bench.row_number(table, "id, dt", "dt < 'd01000'"), rounds=1)
    bench.faster("dedupe, 10,000 partitions", theirs)


def many_files(bench, scale):
    files = [("d0", number) for number in range(5000)]
    _race(bench, "10,000 small files", _linked(bench, "many files", files, files), "true", 500_000, 1)
