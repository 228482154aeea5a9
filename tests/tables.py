"""Tables for tests, made and read with plain Spark, so that no oracle uses the toolkit's code."""

import itertools
import shutil
from pathlib import Path

from chispa import assert_df_equality

COLUMNS = "id int, item string, version int"
STORAGE = {
    "parquet": "STORED AS PARQUET",
    "orc": "STORED AS ORC",
    "text": "STORED AS TEXTFILE",
    "using_parquet": "USING parquet",
    "using_orc": "USING orc",
    "using_csv": "USING csv",
    "using_json": "USING json",
    "commas": "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS TEXTFILE",
    "open_csv": "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' STORED AS TEXTFILE",
}
_numbers = itertools.count(1)


class PlainTable:
    """Rows are tuples: the data columns, then the partition columns. By default (id, item, version, dt)."""

    def __init__(self, spark, directory, storage="parquet", columns=COLUMNS, partitions="dt string", extra=""):
        self.spark, self.name = spark, f"default.orders_{next(_numbers)}"
        self.directory = Path(directory, self.name.partition(".")[2]) if directory else None
        self.storage = storage
        self.schema = ", ".join(filter(None, [columns, partitions]))
        location = f"LOCATION '{self.directory}'" if directory else ""
        partitioned = f"PARTITIONED BY ({partitions})" if partitions else ""
        external = "EXTERNAL" if directory and not storage.startswith("using") else ""
        clauses = f"{STORAGE[storage]} {partitioned} {location} {extra}"
        spark.sql(f"CREATE {external} TABLE {self.name} ({columns}) {clauses}")
        spark.conf.set("hive.exec.dynamic.partition.mode", "nonstrict")
        if not directory:
            self.directory = Path(spark.conf.get("spark.sql.warehouse.dir").removeprefix("file:"), self.name[8:])

    def frame(self, rows):
        """Built inside the JVM where the values allow: a Python worker takes half a second for each use."""
        if not rows or any(not isinstance(value, int | str | None) for row in rows for value in row):
            return self.spark.createDataFrame(rows, self.schema).coalesce(1)
        fields = self.spark.createDataFrame([], self.schema).schema
        values = ", ".join("(" + ", ".join(map(_literal, row)) + ")" for row in rows)
        casts = (f"CAST(col{n} AS {f.dataType.simpleString()}) AS `{f.name}`" for n, f in enumerate(fields, 1))
        return self.spark.sql(f"SELECT {', '.join(casts)} FROM VALUES {values}").coalesce(1)

    def append(self, *writes):
        """Each list of rows is one job of another tool."""
        for rows in writes:
            self.frame(rows).write.insertInto(self.name)
        return self

    def sql(self, statement):
        """With $t for the table's name."""
        return self.spark.sql(statement.replace("$t", self.name))

    def rename(self):
        old, self.name = self.name, f"default.orders_{next(_numbers)}"
        self.spark.sql(f"ALTER TABLE {old} RENAME TO {self.name}")
        return old

    def copy(self):
        """Of a table of the default shape. Quicker than writing its rows again."""
        twin = PlainTable(self.spark, self.directory.parent)
        shutil.copytree(self.directory, twin.directory, dirs_exist_ok=True)
        added = (f"PARTITION (dt = '{path.name[3:]}')" for path in twin.directory.glob("dt=*"))
        self.spark.sql(f"ALTER TABLE {twin.name} ADD {' '.join(added)}")
        return twin

    def read(self):
        self.spark.catalog.refreshTable(self.name)
        rows = self.spark.table(self.name)
        # Spark gives a text table's NULL partition by its directory's name.
        return rows.replace("__HIVE_DEFAULT_PARTITION__", None) if self.storage in ("text", "commas") else rows

    def rows(self):
        return sorted(map(tuple, self.read().collect()), key=repr)

    def assert_rows(self, rows):
        assert_df_equality(self.read(), self.frame(rows), ignore_row_order=True, ignore_nullable=True)

    def files(self):
        """Every data file under the table's directory, with its bytes."""
        return _files(self.directory)

    @property
    def vault(self):
        return self.directory.with_name(f".{self.directory.name}.vault") / self.name

    def vault_files(self):
        return _files(self.vault)

    def partitions(self):
        return sorted(row[0] for row in self.spark.sql(f"SHOW PARTITIONS {self.name}").collect())


def _files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and not path.name.startswith((".", "_")))
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


def _literal(value):
    if isinstance(value, str):
        return f"CAST(X'{value.encode().hex()}' AS string)"
    return "NULL" if value is None else str(value)
