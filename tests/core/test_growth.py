"""Partitions of very many files. Work is counted in calls, never in seconds."""

import cProfile
from collections import Counter
from pathlib import Path

import pytest

import recovery

PACKAGE = str(Path(recovery.__file__).parent)


@pytest.fixture
def crumbled(spark, make_table):
    """Makes a table in which each row has a file of its own."""

    def make(*writes):
        table = make_table().append(*writes)
        assert len(table.files()) == sum(map(len, writes))
        return table

    spark.conf.set("spark.sql.files.maxRecordsPerFile", 1)
    yield make
    spark.conf.unset("spark.sql.files.maxRecordsPerFile")


def rows_of(count):
    return [(number, "pen", 1, "a") for number in range(count)]


def calls_of(action):
    profile = cProfile.Profile()
    profile.runcall(action)
    ours = (it for it in profile.getstats() if not isinstance(it.code, str))
    return Counter({it.code: it.callcount for it in ours if it.code.co_filename.startswith((PACKAGE, "<string>"))})


def test_ten_times_the_files_cost_ten_times_the_calls(wh, crumbled):
    def calls(count):
        rows = rows_of(count)
        table = crumbled(rows, rows[::-1])

        def every_verb():
            wh.check(table.name)
            wh.snapshot(table.name)
            wh.undo(wh.dedupe(table.name, key="id", latest_by="version").apply().id).apply()
            wh.load(table.frame(rows), table.name, mode="upsert", key="id", latest_by="version")
            wh.restore(table.name, snapshot="latest").apply()
            wh.dedupe(table.name).apply()

        counted = calls_of(every_verb)
        table.assert_rows(rows)
        return counted

    few, many = calls(4), calls(40)
    assert {code: count for code, count in many.items() if count > 20 * max(few[code], 100)} == {}


@pytest.mark.parametrize("last", ["pen", "ink"])
def test_writes_of_many_small_files_repeat_only_if_every_row_does(wh, crumbled, last):
    first, second = rows_of(50), [*rows_of(49), (49, last, 1, "a")]
    table = crumbled(first, second)
    wh.dedupe(table.name).apply()
    table.assert_rows(first if first == second else first + second)
