"""Only equal rows count as equal, no cast changes a value, and writes are told apart, also after a rewrite."""

import itertools
import random
import uuid
from collections import Counter
from datetime import datetime, timedelta, timezone

import pytest

from recovery import Refused
from recovery.engines.hql import render
from recovery.model.table import Column
from tests.core.cases import A
from tests.others import put_text, spark_name

sweep = pytest.mark.sweep
# So few that rows often differ only in where a value stands.
LEAVES = {"int": ["0", "1"], "string": ["''", "'a'"], "boolean": ["true", "false"], "binary": ["X''", "X'61'"]}


def random_type(rng, depth):
    """Its name, and a function that draws a value as SQL. Equal values are spelled alike."""
    kind = rng.choice([*LEAVES, *["array", "array", "map", "struct"] * 2 * bool(depth)])
    if kind in LEAVES:
        name, draw = kind, lambda: rng.choice(LEAVES[kind])
    else:
        (one, first), (two, second) = random_type(rng, depth - 1), random_type(rng, depth - 1)
        name, draw = {
            "array": (f"array<{one}>", lambda: f"array({', '.join(first() for _ in range(rng.randrange(3)))})"),
            "map": (
                f"map<int,{one}>",
                lambda: f"map({', '.join(f'{key}, {first()}' for key in range(2) if rng.random() < 0.5)})",
            ),
            "struct": (f"struct<r:{one},c0:{two}>", lambda: f"named_struct('r', {first()}, 'c0', {second()})"),
        }[kind]
    return name, lambda: f"CAST({'NULL' if rng.random() < 0.25 else draw()} AS {name})"


def hashes(spark, columns, rows):
    spelled = ", ".join(f"({', '.join(row)})" for row in rows)
    select = f"SELECT * FROM VALUES {spelled} AS v({', '.join(column.name for column in columns)})"
    return [row.hr__hash for row in spark.sql(render("hashed", rows=select, columns=columns)).collect()]


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[sweep] * (n > 3)) for n in range(40)])
def test_no_two_rows_of_a_random_nested_schema_share_a_hash(spark, seed):
    rng = random.Random(seed)
    types = [random_type(rng, 2) for _ in range(2)]
    types = [types[0], *types]  # neighbours of one type can trade their values
    columns = [Column(name, kind) for name, (kind, _) in zip(["r", "c0", "n"], types, strict=True)]
    drawn = [[draw() for _, draw in types] for _ in range(40)]
    rows = list({tuple(row) for one, two, three in drawn for row in ([one, two, three], [two, one, three])})

    found = hashes(spark, columns, rows + rows[:1])

    assert len(set(found)) == len(rows) and found[0] == found[-1]


def test_a_value_has_its_place_in_a_wide_row_and_a_map_has_no_order(spark):
    columns = [Column(f"c{number}", "int") for number in range(130)]
    rows = [["1" if number == place else "CAST(NULL AS int)" for number in range(130)] for place in (0, 60, 120)]
    assert len(set(hashes(spark, columns, rows))) == 3
    assert len(set(hashes(spark, [Column("m", "map<int,int>")], [["map(1, 2, 3, 4)"], ["map(3, 4, 1, 2)"]]))) == 1


def test_a_correction_that_moves_an_item_to_the_next_array_is_published(wh, make_table):
    table = make_table(columns="granted array<string>, revoked array<string>, r struct<granted:int>", partitions="")
    source = "SELECT {} AS granted, {} AS revoked, named_struct('granted', {}) AS r"
    admin, none = "array('admin')", "CAST(array() AS array<string>)"
    for values in ((admin, none, 1), (none, admin, 1), (none, admin, 2)):
        assert wh.load(source.format(*values), table.name).changed
    assert table.rows() == [([], ["admin"], (2,))]


CASTS_FROM_TEXT = {  # those that keep the value, and those that change it
    "double": (["0.1", "1e22", "0.30000000000000004", "-0", "NaN"], ["9007199254740993", "1e400", "1e-400"]),
    "float": (["0.1", "3.1415927", "16777216", "0.000"], ["16777217", "1e60", "0.123456789"]),
    "decimal(38,18)": (["007", "1.50", "1e3"], ["0.1234567890123456789"]),
    "date": (["2024-07-21", "2024-7-1", "2024-07-21 00:00:00"], ["2024", "2024-07", "2024-07-21 10:00"]),
    "timestamp": (
        ["2024-07-21", "2024-07-21 10:15", "2024-07-21T23:00:00.123456000-09:00"],
        ["10:15", "2024", "2024-07-21 10:00:00.123456789"],
    ),
    "boolean": (["TRUE", "0"], ["maybe"]),
}


@pytest.mark.parametrize(
    "kind", [pytest.param(it, marks=[sweep] * (it not in ("float", "timestamp"))) for it in CASTS_FROM_TEXT]
)
def test_a_cast_from_text_changes_no_value(wh, make_table, kind):
    table, (kept, changed) = make_table(columns=f"v {kind}", partitions=""), CASTS_FROM_TEXT[kind]
    for text in changed:
        with pytest.raises(Refused, match="would change"):
            wh.plan_load(f"SELECT '{text}' AS v", table.name)
    wh.load(f"SELECT explode(array({str(kept)[1:-1]})) AS v", table.name)
    assert table.read().count() == len(kept)


def test_a_streams_files_go_each_by_its_own_time(wh, make_table):
    table, stream = make_table(storage="text", columns="id int", partitions=""), uuid.uuid4()
    for number, minutes in enumerate([3000, 65, 61, 59, 1]):
        put_text(table.directory / f"part-{stream}-{number}", f"{number}\n", minutes)
    plan = wh.remove(table.name, written_after=datetime.now(timezone.utc) - timedelta(hours=1))
    plan.apply()
    assert table.rows() == [(0,), (1,), (2,)] and " UTC" in str(plan)


@pytest.mark.parametrize(
    ("sales", "left"),
    [("abacde", "abacde"), ("abca", "abc"), pytest.param("abcdeabc", "abcde", marks=sweep)],
    ids=["by_chance", "among_few", "replayed_in_a_row"],
)
def test_a_lone_small_repeat_among_many_writes_is_reported_and_stays(wh, make_table, sales, left):
    table = make_table(storage="text", columns="item string", partitions="")
    for hour, item in enumerate(sales):
        put_text(table.directory / spark_name(), f"{item}\n", 600 - 60 * hour)
    notes, plan = wh.check(table.name).notes, wh.dedupe(table.name)
    plan.apply()
    assert table.rows() == sorted(zip(left))
    assert ("may be chance" in str(plan)) == any("--write" in note for note in notes) == (sales == left)


@pytest.mark.parametrize("storage", ["parquet", *(pytest.param(it, marks=sweep) for it in ("text", "using_orc"))])
def test_a_rewrite_keeps_writes_apart_so_a_replay_is_still_found(wh, make_table, storage):
    table, bad = make_table(storage=storage), [(9, "bad", 1, "a")]
    for files in ([A[:1], A[1:] + bad], [A + bad]):  # the same rows, laid out otherwise
        first, *others = map(table.frame, files)
        (first.union(*others) if others else first).write.insertInto(table.name)
    table.append([(5, "own", 1, "a"), *bad])
    ids = [write.id for write in wh.writes(table.name)]

    wh.remove(table.name, rows="item = 'bad'").apply()
    wh.remove(table.name, rows="id = 1").apply()

    assert [(write.id, write.rows) for write in wh.writes(table.name)] == list(zip(ids, (2, 2, 1), strict=True))
    wh.dedupe(table.name).apply()
    wh.remove(table.name, write=ids[2]).apply()
    table.assert_rows(A[1:])


def test_a_rewrite_keeps_batches_apart(wh, make_table):
    table, batches = make_table(columns="item string", partitions=""), {"monday": ["tea", "test"], "tuesday": ["tea"]}
    for batch, items in batches.items():
        wh.load(table.frame(list(zip(items))), table.name, mode="append", batch_id=batch)
    wh.remove(table.name, rows="item = 'test'").apply()
    assert not wh.dedupe(table.name).changed
    wh.load(table.frame([("cake",)]), table.name, mode="append", batch_id="monday", replace=True)
    assert Counter(itertools.chain(*table.rows())) == {"tea": 1, "cake": 1}
