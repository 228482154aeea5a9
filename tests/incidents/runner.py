"""Plays one incident folder against any warehouse.

setup.hql       builds the damaged table $db.orders, under $dir, in SQL that Spark and Hive both accept
args            what the operator types
expected.txt    lines, or parts of lines, that the preview must show
expected.hql    optional: how statements of the plan begin, in their order
expected.csv    the rows after the repair, with \\N for NULL
expected_error  in place of the three above: the exit code, then parts of the message
spark_only      optional: why it can't be played through HiveServer2
"""

import csv
import io
import json
import re
import shlex
import uuid
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from string import Template
from typing import NamedTuple

from recovery.cli.main import main

INCIDENTS = sorted(path.parent for path in Path(__file__).parent.glob("*/args"))


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def hive_recovery(*words):
    """The command, in this process, since a process has one Spark."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main(list(map(str, words)))
    return Outcome(code, out.getvalue(), err.getvalue())


def pasted(line):
    """The arguments of the command that ends a printed line, as a shell reads them."""
    return shlex.split(line[line.index("hive-recovery ") :])[1:]


def directory_of(spark):
    """The --warehouse value of an embedded session."""
    return Path(spark.conf.get("spark.sql.warehouse.dir").removeprefix("file:")).parent


def play(folder, run_sql, warehouse, scratch, directory=None):
    """`run_sql(statement)` gives rows as tuples, `warehouse` is the --warehouse value, and `scratch` is empty.
    The table goes there, or into `directory`.

    A Spark session other than the command's caches listings, so its `run_sql` must refresh before a SELECT.
    """
    database, directory = f"incident_{uuid.uuid4().hex[:8]}", directory or scratch

    def read(name):
        text = (folder / name).read_text("utf-8")
        return Template(text).substitute(db=database, dir=directory, folder=folder)

    def rows():
        found = run_sql(f"SELECT * FROM {database}.orders")
        return sorted(["\\N" if value is None else str(value) for value in row] for row in found)

    setup = [f"CREATE DATABASE {database}", *filter(str.strip, re.split(r";\s*\n", read("setup.hql")))]
    for statement in setup:
        run_sql(statement)
    damaged, files = rows(), _files(directory)
    settings = Path(scratch, "settings.yaml")
    settings.write_text("pause: 0s\n")
    typed = [*shlex.split(read("args")), "--warehouse", warehouse, "--settings", settings]

    if (folder / "expected_error").exists():
        code, *parts = read("expected_error").splitlines()
        refusal = hive_recovery(*typed, "--apply")
        assert refusal.code == int(code), refusal
        assert [part for part in parts if part not in refusal.err] == [], refusal.err
        assert (rows(), _files(directory)) == (damaged, files)
        return

    shows_hql = (folder / "expected.hql").exists()
    preview = hive_recovery(*typed, *["--hql"] * shows_hql)
    assert preview.code == 0, preview.err
    shown = re.sub(" +", " ", preview.out)
    assert [line for line in read("expected.txt").splitlines() if line not in shown] == [], preview.out
    if shows_hql:
        statements = iter(shown.replace("`", "").splitlines())
        for opening in read("expected.hql").splitlines():
            assert any(line.startswith(opening) for line in statements), f"{opening} is not next in {preview.out}"
    assert _files(directory) == files

    repair = hive_recovery(*pasted(preview.out.splitlines()[-1]))
    assert repair.code == 0, repair.err
    assert rows() == sorted(csv.reader(read("expected.csv").splitlines()[1:]))
    assert hive_recovery(*typed, "--apply", "--json").json["changed"] is False

    undo = hive_recovery(*pasted(repair.out.splitlines()[-1]))
    assert undo.code == 0, undo.err
    assert rows() == damaged


def _files(directory):
    paths = (directory / "orders").rglob("*")
    return {str(it): it.read_bytes() for it in paths if it.is_file() and not it.name.startswith((".", "_"))}
