"""Each verb on each server: the right rows, the same table, nothing the second time, and an exact undo."""

import itertools

import pytest

from tests.core.cases import CASES, DAMAGED, WRITES

SERVERS = ["spark_thrift", "hive", "hive_without_dfs"]
KINDS = ["parquet", "orc", "text", "managed"]
# The incident folders leave out loads, and Hive without dfs. The sweep runs the other pairs.
QUICK = {("overwrite", "hive_without_dfs")}
PAIRS = [
    pytest.param(verb, server, kind, marks=pytest.mark.servers if (verb, server) in QUICK else pytest.mark.sweep)
    for (verb, server), kind in zip(itertools.product(CASES, SERVERS), itertools.cycle([*KINDS, "parquet"]))
]


def identity(site, name):
    described = [" ".join(str(cell).strip() for cell in row) for row in site.sql(f"DESCRIBE FORMATTED {name}")]
    lasting = ("id", "item", "version", "dt", "Location", "Type", "Table Type", "Owner", "Serde", "SerDe", "Input")
    return [line for line in described if line.startswith(lasting)], ("team", "sales") in site.sql(
        f"SHOW TBLPROPERTIES {name}"
    )


def scratch_tables(site):
    return {name for name in site.wh.engine.tables("default", "hr_") if not name.startswith("hr_lock_")}


@pytest.mark.parametrize(("verb", "site", "kind"), PAIRS, indirect=["site"])
def test_a_verb_is_right_repeatable_and_undone(site, table_on, verb, kind):
    if (site.name, kind) == ("spark_thrift", "text"):
        kind = "orc"  # there Spark's own insert leaves Hive a count, and the run is refused
    options = {"managed": True} if kind == "managed" else {"storage": kind}
    table = table_on(extra="TBLPROPERTIES ('team' = 'sales')", **options).append(*WRITES)
    files, before, scratch = table.files(), identity(site, table.name), scratch_tables(site)

    run = CASES[verb].run(site.wh, table)

    assert run.changed
    table.assert_rows(CASES[verb].rows)
    assert site.select(table.name, "count(*)") == [(len(CASES[verb].rows),)]
    assert identity(site, table.name) == before
    assert set(files.values()) <= {*table.files().values(), *table.vault_files().values()}

    assert not CASES[verb].run(site.wh, table).changed

    site.wh.undo(run.id).apply()
    table.assert_rows(DAMAGED)
    assert table.files() == files
    assert scratch_tables(site) <= scratch
