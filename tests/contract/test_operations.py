"""A runbook and a backfill, typed into the command with a hive:// address."""

import pytest

from tests.core.cases import A
from tests.incidents.runner import hive_recovery

SERVERS = {"hive": pytest.mark.servers, "spark_thrift": pytest.mark.sweep, "hive_without_dfs": pytest.mark.sweep}
pytestmark = pytest.mark.parametrize(
    "site", [pytest.param(name, marks=mark) for name, mark in SERVERS.items()], indirect=True
)


def done(site, *words):
    return hive_recovery(*words, "--warehouse", site.url, "--apply", "--json").json


def test_a_runbook_repairs_a_replay(site, table_on):
    table = table_on().append(A, A)
    done(site, "run", "duplicate-backfill", "--set", f"table={table.name}")
    table.assert_rows(A)


def test_a_backfill_loads_skips_and_is_undone(site, table_on):
    table, source = table_on(), "SELECT 1 AS id, 'pen' AS item, 1 AS version, {{ ds }} AS dt"
    named = ["backfill", table.name, "--name", "july"]
    words = [*named, "--source", source, "--start", "2024-07-01", "--end", "2024-07-02"]
    done(site, *words)
    table.assert_rows([(1, "pen", 1, "2024-07-01")])
    assert done(site, *words)["skipped"] == 1
    done(site, *named, "--undo")
    table.assert_rows([])
