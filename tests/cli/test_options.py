"""What the command and the jobs ask of a warehouse, which is a mock here."""

from unittest.mock import MagicMock, create_autospec

import pytest

from recovery import Warehouse
from recovery.cli.common import Invocation
from recovery.cli.connection import Connection
from recovery.jobs import repair
from recovery.operations import sources, submitted
from recovery.operations.file_sources import FileOptions
from tests.incidents.runner import hive_recovery


@pytest.fixture
def mock(monkeypatch):
    mock = create_autospec(Warehouse, instance=True)  # it refuses arguments that a verb doesn't take
    monkeypatch.setattr(Connection, "connect", lambda *_: mock)
    monkeypatch.setattr(Invocation, "show_plan", MagicMock())
    monkeypatch.setattr(submitted, "start_configured", MagicMock())
    monkeypatch.setattr(Warehouse, "on_spark", lambda *_: mock)
    monkeypatch.setattr(submitted, "_as_text", str)
    return mock


def job(main, *words):
    try:
        main(list(words))
    except SystemExit as exited:
        return exited.code
    return 0


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        ("dedupe", {}),
        (
            "dedupe --key a --key b --latest-by c --scope table",
            {"key": ["a", "b"], "latest_by": ["c"], "scope": "table"},
        ),
        ("dedupe --distinct --ignore a", {"distinct": True, "ignore": ["a"]}),
        ("remove --where=", {"where": ""}),
        ("remove --rows x --written-after 1", {"rows": "x", "written_after": "1"}),
        ("remove --write a --allow-empty", {"write": ["a"], "allow_empty": True}),
        ("reingest --source SELECT(1) --where x", {"source": "SELECT(1)", "where": "x"}),
        ("rebuild --source SELECT(1) --allow-empty", {"source": "SELECT(1)", "allow_empty": True}),
        ("rebuild --rows x --key a --distinct", {"rows": "x", "key": ["a"], "distinct": True}),
        ("repair --where x", {"where": "x"}),
        ("undo --where x", {"where": "x"}),
    ],
)
def test_the_command_and_the_job_ask_for_the_same_repair(mock, line, asked):
    verb, *options = line.split()
    assert hive_recovery(verb, "a.b", *options).code == job(repair.main, verb, "a.b", *options) == 0
    assert getattr(mock, verb).call_args_list == [(("a.b",), asked)] * 2


@pytest.mark.parametrize("line", ["dedupe --rows x", "undo --source x", "reingest", "rebuild --delimiter tab"])
def test_both_refuse_options_that_do_not_fit(mock, line):
    verb, *options = line.split()
    assert hive_recovery(verb, "a.b", *options).code == job(repair.main, verb, "a.b", *options) == 2
    assert not mock.method_calls


@pytest.mark.parametrize("verb", ["reingest", "rebuild"])
def test_a_repair_takes_the_options_that_a_files_errors_advise(mock, monkeypatch, verb):
    monkeypatch.setattr(sources, "_read_rows", lambda wh, table, path, options: (path, options))
    assert hive_recovery(verb, "a.b", "--source", "day.csv", "--date-format", "d/M/yyyy").code == 0
    getattr(mock, verb).assert_called_once_with("a.b", source=("day.csv", FileOptions(date_format="d/M/yyyy")))
