"""Tables of unusual shape: their partitioning, their values, their types and their names."""

import shutil

import pytest
from chispa import assert_df_equality

from recovery import Refused
from tests.core.cases import A, B
from tests.hostile import seeded_texts

sweep = pytest.mark.sweep
ODD_VALUES = ["서울 점", "a/b=c%2F", 'it\'s "q" `t`', "${env:HOME}", "..", "a.b", "a+b;c\\d", "[x]*{y}?", "a\nb", None]


@pytest.mark.parametrize("storage", ["parquet", "text", pytest.param("using_orc", marks=sweep)])
def test_odd_partition_values_stay_text(wh, make_table, storage):
    values = [value for value in ODD_VALUES if storage != "text" or value not in ("[x]*{y}?", "a\nb")]
    rows = [(n, "x", 1, value) for n, value in enumerate([*values, "aXb"])]
    newer = [(n, "y", 2, value) for n, _, _, value in rows]
    table = make_table(storage=storage).append(rows, newer)

    run = wh.dedupe(table.name, key="id", latest_by="version").apply()
    table.assert_rows(newer)
    removal = wh.remove(table.name, where="dt = 'a.b'").apply()  # Spark's own DROP would take aXb too
    table.assert_rows([row for row in newer if row[3] != "a.b"])

    wh.undo(removal.id).apply()
    wh.undo(run.id).apply()
    table.assert_rows(rows + newer)


@pytest.mark.parametrize("storage", ["parquet", *(pytest.param(it, marks=sweep) for it in ("text", "using_csv"))])
def test_a_table_with_no_partition_columns_is_its_one_partition(wh, make_table, storage):
    rows = [row[:3] for row in A]
    table = make_table(storage=storage, partitions="").append(rows, rows)
    first = wh.rebuild(table.name, distinct=True).apply()
    table.assert_rows(rows[:2])
    second = wh.load(table.frame(rows[:1]), table.name)
    table.assert_rows(rows[:1])
    assert wh.describe(table.name).location == f"file:{table.directory}"

    wh.undo(second.id).apply()
    wh.undo(first.id).apply()
    table.assert_rows(rows + rows)


@pytest.mark.parametrize("storage", ["orc", pytest.param("using_parquet", marks=sweep)])
def test_a_zero_padded_partition_gets_no_twin(wh, spark, make_table, storage):
    table = make_table(storage=storage, partitions="Day date, month int")
    spark.sql(f"INSERT INTO {table.name} VALUES (1, 'a', 1, NULL, NULL), (2, 'b', 1, DATE'2024-07-01', 7)")
    day = next(table.directory.glob("*=2024-07-01"))
    (day / "month=7").rename(day / "month=07")
    spark.sql(f"ALTER TABLE {table.name} DROP PARTITION (day = '2024-07-01', month = 7)")
    wh.engine.add_partitions(wh.describe(table.name), {("2024-07-01", "07"): f"file:{day}/month=07"})
    partitions = table.partitions()

    source = "SELECT 3 AS ID, 'c' AS item, 1 AS version, '2024-07-01' AS day, 7 AS month"
    wh.reingest(table.name, where="month = 7", source=source).apply()

    assert table.partitions() == partitions and any(name.endswith("month=07") for name in partitions)
    assert [row[0] for row in table.rows()] == [1, 3]


@pytest.mark.parametrize("storage", ["parquet", *(pytest.param(it, marks=sweep) for it in ("orc", "text"))])
def test_nested_types_and_awkward_names(wh, spark, make_table, storage):
    columns = "`select` int, `이름` char(4), m map<string,array<int>>, s struct<`from`:double,b:binary>"
    table = make_table(storage=storage, columns=f"{columns}, d decimal(20,4), t timestamp", partitions="`order` string")
    values = [
        "1, '김', map('a', array(1, NULL), 'b', array(2)), named_struct('from', 0.5D, 'b', X'41'), 1.5, now, 'x'",
        "1, '김', map('a', array(NULL, 1), 'b', array(2)), named_struct('from', 0.5D, 'b', X'41'), 1.5, now, 'x'",
        "1, NULL, NULL, named_struct('from', CAST('NaN' AS double), 'b', CAST(NULL AS binary)), NULL, NULL, 'x'",
    ]
    rows = ", ".join(f"({it})" for it in values).replace("now", "TIMESTAMP'2024-07-21 01:02:03.456789'")
    spark.sql(f"INSERT INTO {table.name} VALUES {rows}")
    as_text = [f"CAST(`{name}` AS string)" for name in table.read().columns]
    expected = table.read().selectExpr(*as_text).localCheckpoint()
    spark.sql(f"INSERT OVERWRITE {table.name} SELECT /*+ COALESCE(1) */ * FROM VALUES {rows}, {rows}")

    wh.dedupe(table.name, distinct=True).apply()

    assert_df_equality(table.read().selectExpr(*as_text), expected, ignore_row_order=True)


def test_loads_and_undo_work_across_add_columns(wh, spark, make_table):
    table = make_table().append(A + B, A)
    before = wh.dedupe(table.name).apply()
    spark.sql(f"ALTER TABLE {table.name} ADD COLUMNS (note string)")
    table.schema = "id int, item string, version int, note string, dt string"

    wh.load(table.frame([(9, "x", 1, "new", "b")]), table.name)
    wh.undo(before.id).apply()

    table.assert_rows([(*row[:3], None, row[3]) for row in A + A] + [(9, "x", 1, "new", "b")])


def test_a_value_that_text_cannot_hold_is_never_published(wh, make_table):
    table = make_table(storage="text").append(A)
    with pytest.raises(Refused, match="don't read back as written"):
        wh.load(table.frame([(1, "two\nlines", 1, "a")]), table.name)
    table.assert_rows(A)
    assert table.vault_files() == {}


@pytest.mark.parametrize(
    ("definition", "name"),
    [
        ("VIEW {} AS SELECT 1 AS id", "is a view"),
        (
            "TABLE {} (id int) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC TBLPROPERTIES (transactional = true)",
            "ACID",
        ),
        ("TABLE {} (id int) STORED AS PARQUET TBLPROPERTIES ('TABLE_TYPE' = 'ICEBERG')", "Iceberg"),
        ("TABLE {} (id int) STORED AS SEQUENCEFILE", "SequenceFile"),
        ("TABLE {} (id int) STORED AS TEXTFILE TBLPROPERTIES ('skip.header.line.count' = '1')", "header lines"),
        ("TABLE {} (id int) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC", "bucketed"),
    ],
)
def test_other_tables_are_refused_by_name(wh, spark, definition, name):
    table = f"refused_{abs(hash(name))}"
    spark.sql("CREATE " + definition.format(table))
    with pytest.raises(Refused, match=name):
        wh.load("SELECT 1 AS id", table)


def test_a_renamed_partitions_directory_is_not_taken_for_a_new_one(wh, spark, make_table):
    table = make_table().append(A)
    spark.sql(f"ALTER TABLE {table.name} PARTITION (dt = 'a') RENAME TO PARTITION (dt = 'z')")
    with pytest.raises(Refused, match="dt=a belongs to dt=z"):
        wh.load(table.frame(A[:1]), table.name)


@sweep
def test_twins_are_repaired_each_on_its_own_and_never_double_a_batch(wh, spark, make_table):
    table, row = make_table(partitions="month int"), (1, "x", 1, 7)
    wh.load(table.frame([row]), table.name, mode="append", batch_id="x")
    table.append([row])
    spark.sql("SELECT 2 AS id, 'y' AS item, 1 AS version").write.parquet(f"{table.directory}/month=07")
    spark.sql(f"MSCK REPAIR TABLE {table.name}")

    wh.dedupe(table.name).apply()
    assert not wh.load(table.frame([row]), table.name, mode="append", batch_id="x").changed
    table.assert_rows([row, (2, "y", 1, 7)])
    wh.reingest(table.name, source=table.frame([row])).apply()
    table.assert_rows([row])


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.sweep) for seed in range(1, 4))])
def test_hostile_values_and_batch_ids_stay_text(wh, make_table, tmp_path, seed):
    texts, table = seeded_texts(12, seed), make_table()
    rows = [(number, text, 1, text) for number, text in enumerate(texts)]
    wh.load(table.frame(rows), table.name, mode="append", batch_id="".join(texts))
    assert not wh.load(table.frame(rows), table.name, mode="append", batch_id="".join(texts)).changed
    table.append([(number, "newer", 2, text) for number, _, _, text in rows] + rows)

    run = wh.dedupe(table.name, key="id", latest_by="version").apply()

    table.assert_rows([(number, "newer", 2, text) for number, _, _, text in rows])
    assert {it.partition["dt"] for it in run.partitions} == set(texts)
    assert set(tmp_path.iterdir()) == {table.directory, table.vault.parent}
    wh.undo(run.id).apply()
    assert len(table.rows()) == 3 * len(rows)


def test_a_private_partition_is_private_in_the_vault_and_when_it_comes_back(wh, make_table):
    table = make_table(partitions="region string, dt string")
    table.append([(1, "pen", 1, "eu", "a"), (2, "ink", 1, "us", "a")])
    modes = {"region=eu": 0o750, "region=eu/dt=a": 0o700, "region=us": 0o755, "region=us/dt=a": 0o775}
    for path, mode in modes.items():
        (table.directory / path).chmod(mode)

    def modes_under(root):
        return {path: (root / path).stat().st_mode & 0o777 for path in modes}

    wh.snapshot(table.name)
    run = wh.remove(table.name, where="dt = 'a'").apply()
    assert modes_under(next(table.vault.glob("runs/*/retired"))) == modes
    assert not (table.directory / "region=eu/dt=a").exists()
    wh.undo(run.id).apply()
    assert modes_under(table.directory) == modes

    shutil.rmtree(table.directory)
    wh.restore(table.name, snapshot="latest").apply()
    assert modes_under(table.directory) == modes
