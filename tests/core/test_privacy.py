"""No row becomes more readable than it was, and after an expiry nothing tells of a row that was removed."""

import stat
from dataclasses import replace
from pathlib import Path

import pytest

from recovery import BadInput, Warehouse
from recovery.operations.runbooks import apply_runbook, read_runbook
from tests.core.faults import CHANGES, watched
from tests.tables import PlainTable

SECRET = "alice@example.com"


def holding(paths):
    return [path for path in paths if path.is_file() and SECRET.encode() in path.read_bytes()]


def open_to_others(directory):
    for path in Path(directory).iterdir():
        if path.stat().st_mode & (stat.S_IXOTH if path.is_dir() else stat.S_IROTH):
            yield from open_to_others(path) if path.is_dir() else [path]


def never_leaking(wh, root):
    """It looks after each step that changes something."""

    def look(name, arguments, perform):
        result = perform(*arguments)
        assert name not in CHANGES or holding(open_to_others(root)) == [], name
        return result

    return watched(wh, look, lease=30)


@pytest.mark.parametrize("private", ["team=board/dt=a", "team=board", pytest.param("..", marks=pytest.mark.sweep)])
def test_a_private_partitions_rows_are_never_open_to_others(wh, spark, tmp_path, private):
    table = PlainTable(spark, tmp_path / "lake", "text", partitions="team string, dt string")
    table.append([(1, SECRET, 5, "board", "a"), (2, SECRET, 1, "board", "a"), (3, "x", 1, "shop", "a")])
    (table.directory / private).chmod(0o700)
    careful = never_leaking(Warehouse(wh.engine, replace(wh.settings, vault=str(tmp_path / "vaults"))), tmp_path)
    source = [
        (1, SECRET, 1, "board", "a"),
        (2, SECRET, 2, "board", "a"),
        (4, SECRET, 1, "board", "a" if "dt" in private else "new"),
    ]

    careful.load(table.frame(source), table.name, mode="upsert", key="id", latest_by="version")
    careful.snapshot(table.name)
    careful.remove(table.name, rows=f"id = 1 AND item = '{SECRET}'").apply()

    assert [row[0] for row in table.rows()] == [2, 3, 4]


def test_a_private_files_rows_stay_in_private_files(wh, make_table, tmp_path):
    table = make_table(storage="text").append([(1, SECRET, 1, "a"), (2, "x", 1, "a")])
    next(table.directory.glob("dt=a/part-*")).chmod(0o640)
    table.append([(3, "open", 1, "a"), (2, "x", 1, "a")])
    careful = never_leaking(wh, tmp_path)

    careful.snapshot(table.name)
    careful.remove(table.name, rows="id = 2").apply()

    modes = {
        SECRET.encode() in content: (table.directory / name).stat().st_mode for name, content in table.files().items()
    }
    assert stat.S_IMODE(modes[True]) == 0o640 and modes[False] & stat.S_IROTH
    careful.load(f"SELECT id, item, 2 AS version, dt FROM {table.name}", table.name)
    assert [row[2] for row in table.rows()] == [2, 2]


def test_after_an_expiry_no_condition_or_parameter_is_left(wh, make_table, tmp_path):
    table = make_table(storage="text").append([(1, SECRET, 1, "a"), (2, "bob", 1, "a")])
    (tmp_path / "erase.yaml").write_text(f"""
parameters:
  who: {{type: text}}
steps:
  - remove: {{table: {table.name}, rows: "item = ${{who}}"}}
  - assert_empty: "SELECT * FROM {table.name} WHERE item = ${{who}}"
""")
    execution = apply_runbook(wh, read_runbook(tmp_path / "erase.yaml", {"who": SECRET}))
    wh.load(table.frame([(3, "cy", 1, "b")]), table.name, audits={"conditions": [f"item <> '{SECRET}'"]})
    removal, load = wh.history(table.name)
    assert SECRET in "".join(removal.hql) and SECRET in "".join(load.checks)
    assert holding(table.vault.glob("records/*/*")) == []

    wh.expire(table.name, older_than="0").apply()

    assert holding(table.vault.rglob("*")) == [] and not wh.expire(table.name, older_than="0").changed
    assert [run.id for run in execution.runs(wh)] == [removal.id]


def test_a_tables_secret_settings_reach_no_record(wh, make_table):
    table = make_table(extra=f"TBLPROPERTIES ('fs.s3a.secret.key' = '{SECRET}', 'primary.key' = 'id')")
    wh.load(table.frame([(1, "x", 1, "a")]), table.name)
    assert wh.snapshot(table.name).changed and not wh.snapshot(table.name).changed
    assert holding(table.vault.rglob("*")) == []
    table.sql("DROP TABLE $t")
    wh.restore(table.name).apply()
    assert wh.describe(table.name).properties == {"primary.key": "id"}


def test_a_dropped_tables_marker_goes_with_the_last_thing_to_restore(wh, spark, tmp_path):
    spark.sql("CREATE DATABASE passing")
    wh.load("SELECT 1 AS id", "passing.t", create=True, location=tmp_path / "t")
    wh.snapshot("passing.t")
    spark.sql("DROP TABLE passing.t")
    assert not wh.expire("passing.t", older_than="0").apply().drops_marker

    wh.expire("passing.t", older_than="0", all_snapshots=True).apply()

    with pytest.raises(BadInput, match="There is no table"):
        wh.history("passing.t")
    spark.sql("DROP DATABASE passing")
