"""A warehouse under test, beside a way to run plain SQL on it that uses none of the engines' code."""

import uuid
from contextlib import closing
from pathlib import Path

from pyhive import hive

from tests.servers.process import HOST
from tests.tables import COLUMNS, STORAGE


def url(path):
    return f"file:{path}" if isinstance(path, Path) else str(path)


class Site:
    def __init__(self, name, wh, sql, url=None):
        self.name, self.wh, self.sql, self.url = name, wh, sql, url
        self.is_hive = name.startswith("hive")

    def select(self, table, what="*"):
        if not self.is_hive:
            self.sql(f"REFRESH TABLE {table}")
        return self.sql(f"SELECT {what} FROM {table}")


def pyhive_sql(server):
    """Gives a function that runs one statement."""
    connection = hive.connect(HOST, server.port)

    def run(statement):
        with closing(connection.cursor()) as cursor:
            cursor.execute(statement)
            return cursor.fetchall() if statement.split()[0].upper() in ("SELECT", "SHOW", "DESCRIBE") else []

    run("SET hive.exec.dynamic.partition.mode=nonstrict")
    return run


class SqlTable:
    """PlainTable's counterpart in SQL alone: `frame` gives a SELECT."""

    def __init__(self, site, directory, storage="parquet", columns=COLUMNS, partitions="dt string", extra=""):
        self.site, short = site, f"sales_{uuid.uuid4().hex[:8]}"
        self.name = f"default.{short}"
        self.fields = [field.split(" ", 1) for field in ", ".join(filter(None, [columns, partitions])).split(", ")]
        self.partition_names = [field.split()[0] for field in partitions.split(", ") if field]
        self.directory = directory / short if directory else None
        partitioned = f"PARTITIONED BY ({partitions})" if partitions else ""
        if storage.startswith("using"):
            head = f"TABLE {self.name} ({columns}) {STORAGE[storage]} {partitioned}"
        else:
            head = f"{'EXTERNAL' if directory else ''} TABLE {self.name} ({columns}) {partitioned} {STORAGE[storage]}"
        site.sql(f"CREATE {head} {f'LOCATION {str(self.directory)!r}' if directory else ''} {extra}")
        if not directory:
            described = site.sql(f"DESCRIBE FORMATTED {self.name}")
            location = next(row[1] for row in described if row[0].startswith("Location"))
            self.directory = Path(location.strip().removeprefix("file:"))

    def frame(self, rows):
        texts = ", ".join("CAST(NULL AS string)" if it is None else repr(str(it)) for row in rows for it in row)
        names = ", ".join(name for name, _ in self.fields)
        casts = ", ".join(f"CAST({name} AS {kind}) AS {name}" for name, kind in self.fields)
        return f"SELECT {casts} FROM (SELECT stack({len(rows)}, {texts}) AS ({names})) texts"

    def append(self, *writes):
        partition = f"PARTITION ({', '.join(self.partition_names)})" if self.partition_names else ""
        for rows in writes:
            self.site.sql(f"INSERT INTO TABLE {self.name} {partition} SELECT * FROM ({self.frame(rows)}) v")
        return self

    def forget_statistics(self, dt):
        """On Hive. Spark's Thrift server won't change a partition whose rows Hive has counted."""
        self.site.sql(f"ALTER TABLE {self.name} PARTITION (dt = '{dt}') UPDATE STATISTICS SET ('numRows' = '-1')")

    def assert_rows(self, rows, site=None):
        found = (site or self.site).select(self.name)
        read = [tuple(None if value == "__HIVE_DEFAULT_PARTITION__" else value for value in row) for row in found]
        assert sorted(read, key=repr) == sorted(rows, key=repr)

    def files(self):
        return _files(self.directory)

    def vault_files(self):
        return _files(self.directory.with_name(f".{self.directory.name}.vault"))


def _files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and not path.name.startswith((".", "_")))
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths if path.stat().st_size}
