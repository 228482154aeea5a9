"""Tables and sessions with nothing wrong with them, which a naive statement trips over."""

import pyspark
import pytest

from recovery import EngineFailure
from tests.core.cases import FRESH_A, A, B
from tests.others import altered_by_hive, configured

spark_4 = pytest.mark.skipif(pyspark.__version__ < "4", reason="Spark 4 brought this type")
JDBC = "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog"


def test_hives_owner_property_survives_a_load_and_a_restore(wh, spark, make_table):
    table = make_table().append(A)
    with altered_by_hive(spark, table.name) as stored:
        stored.putToParameters("owner", "growth")
    wh.load(table.frame(B), table.name)
    table.sql("DROP TABLE $t")
    wh.restore(table.name).apply()
    table.assert_rows(A + B)
    with altered_by_hive(spark, table.name) as stored:
        assert stored.getParameters().get("owner") == "growth"


@spark_4
def test_variants_are_loaded_and_told_apart(wh, make_table):
    table = make_table(storage="using_parquet", columns="v variant", partitions="")
    values = ["""parse_json('{"a":1}')""", """parse_json('{"a":"1"}')""", "parse_json('null')", "NULL"]
    wh.load(f"SELECT explode(array({', '.join(values * 2)})) AS v", table.name)
    wh.dedupe(table.name, distinct=True).apply()
    assert {row[0] for row in table.sql("SELECT to_json(v) FROM $t").collect()} == {
        '{"a":1}',
        '{"a":"1"}',
        "null",
        None,
    }
    assert table.read().count() == 4


@spark_4
def test_a_collated_key_is_one_key_but_a_change_of_case_is_a_change(wh, make_table):
    table = make_table(storage="using_parquet", columns="email string COLLATE UTF8_LCASE, v int", partitions="")
    source = "SELECT * FROM VALUES ('a@x', 1), ('A@X', 2) AS v(email, v)"
    wh.load(source, table.name, mode="upsert", key="email", latest_by="v")
    assert table.rows() == [("A@X", 2)]
    wh.load("SELECT 'a@X' AS email, 2 AS v", table.name)
    table.sql("DROP TABLE $t")
    wh.restore(table.name).apply()
    assert [tuple(row) for row in table.sql("SELECT * FROM $t WHERE email = 'A@x'").collect()] == [("a@X", 2)]


def test_a_cached_slice_is_a_source_and_shows_the_table_as_it_is_now(wh, spark, make_table):
    table = make_table().append(A + B)
    day = spark.table(table.name).where("dt IN ('a')").cache()
    day.count()
    spark.newSession().sql(f"INSERT INTO {table.name} PARTITION (dt = 'a') VALUES (7, 'box', 1)")
    try:
        wh.load(day.where("id <> 2"), table.name)
    finally:
        day.unpersist()
    table.assert_rows(A[:1] + FRESH_A + B)


@pytest.mark.parametrize("as_default", [False, pytest.param(True, marks=pytest.mark.sweep)])
def test_users_sql_runs_in_their_catalog_and_the_table_is_found_in_hives(wh, spark, make_table, as_default):
    table, session = make_table().append(A + B, A), spark.newSession()
    session.conf.set("spark.sql.catalog.other", JDBC)
    session.conf.set("spark.sql.catalog.other.url", f"jdbc:derby:memory:{table.name};create=true")
    session.conf.set("spark.sql.defaultCatalog", "other") if as_default else session.sql("USE other")
    session.sql("CREATE TABLE app.wrong (id int)")
    session.sql("INSERT INTO app.wrong VALUES (3)")
    theirs = type(wh).on_spark(session, wh.settings)

    theirs.dedupe(table.name).apply()
    theirs.remove(table.name, rows="id IN (SELECT id FROM app.wrong)").apply()
    theirs.load("SELECT id, 'new' AS item, 1 AS version, 'c' AS dt FROM app.wrong", table.name)

    table.assert_rows([*A, B[1], (3, "new", 1, "c")])
    assert session.sql("SELECT current_catalog()").first()[0] == "other"


def test_a_text_load_passes_the_sessions_limit_of_partitions_and_leaves_it(wh, spark, make_table):
    limit, table = "hive.exec.max.dynamic.partitions", make_table(storage="text")
    settings = spark._jsparkSession.sharedState().externalCatalog().unwrapped().client().state().getConf()
    before = settings.get(limit)
    settings.set(limit, "1")
    try:
        with configured(spark, limit, "1"):
            wh.load(table.frame(A + B), table.name)
        assert settings.get(limit) == "1"
    finally:
        settings.set(limit, before)
    table.assert_rows(A + B)


def test_users_sql_keeps_its_ansi_mode_beside_a_text_tables_null_partition(wh, spark, make_table):
    table = make_table(storage="text", columns="cents int", partitions="day int")
    with configured(spark, "spark.sql.ansi.enabled", "true"):
        wh.load("SELECT * FROM VALUES (2000000, 1), (5, NULL), (6, NULL) AS v(cents, day)", table.name)
        with pytest.raises(EngineFailure, match="ARITHMETIC_OVERFLOW"):
            wh.load("SELECT cents * 2000 AS cents, 2 AS day FROM VALUES (2000000) AS v(cents)", table.name)
        with pytest.raises(EngineFailure, match="ARITHMETIC_OVERFLOW"):
            wh.remove(table.name, rows="cents * 2000 < 0")
        wh.remove(table.name, rows="cents = 5").apply()
    with configured(spark, "spark.sql.ansi.enabled", "false"):
        assert table.rows() == [(2000000, 1), (6, None)]


@pytest.mark.sweep
def test_hives_own_parquet_reader_with_odd_partition_values(wh, spark, make_table):
    rows = [(1, "x", 1, "a:b"), (2, "x", 1, "c d")]
    table = make_table().append(rows, rows)
    with configured(spark, "spark.sql.hive.convertMetastoreParquet", "false"):
        wh.dedupe(table.name).apply()
    table.assert_rows(rows)
