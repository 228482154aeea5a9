import time
import traceback
from dataclasses import fields, replace
from datetime import timedelta
from pathlib import Path

import pytest

from recovery import Audits, BadInput, Settings, TableSettings
from recovery.model.settings import Notifications
from recovery.operations.settings_file import read_settings
from recovery.operations.yaml_file import MAX_BYTES

EXAMPLE = Path(__file__).parents[2] / "conf/settings.yaml"
SECRET = "hunter2"


def test_the_example_reads_as_written_and_shows_the_defaults():
    settings = read_settings(EXAMPLE)
    audits = Audits((("order_id",),), ("order_id", "customer_id"), 1, 50_000_000, ("amount >= 0",))
    assert settings.tables == {
        "sales.orders": TableSettings(("order_id",), ("updated_at",), "table", (), audits, timedelta(days=30)),
        "web.clicks": TableSettings(ignore=("loaded_at",)),
    }
    assert replace(settings, tables={}) == Settings("spark", notifications=Notifications(("${RECOVERY_ALERT_URL}",)))


def test_the_example_and_the_manual_name_every_key():
    manual = EXAMPLE.parents[1] / "docs/settings.md"
    for key in (field.name for kind in (Settings, Notifications, TableSettings, Audits) for field in fields(kind)):
        assert f"{key}:" in EXAMPLE.read_text()
        assert f"{key}`" in manual.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "settings.yaml").write_text(EXAMPLE.read_text(), encoding, newline="\r\n")
    assert read_settings(tmp_path / "settings.yaml") == read_settings(EXAMPLE)


def test_an_empty_file_gives_the_defaults(yaml_file):
    assert read_settings(yaml_file("# nothing yet\ntables:\n")) == Settings()


def test_names_stay_as_typed_and_anchors_are_followed(yaml_file):
    text = """
        tables:
          Sales.Orders: &shared
            key: no, 007
            latest-by: on
          sales.returns:
            <<: *shared
            key: [id]
            audits: {unique: [[a, b], [c]], max_rows: "1,000"}
    """
    assert read_settings(yaml_file(text)).tables == {
        "sales.orders": TableSettings(("no", "007"), ("on",)),
        "sales.returns": TableSettings(("id",), ("on",), audits=Audits((("a", "b"), ("c",)), max_rows=1000)),
    }


def test_a_url_comes_from_the_environment_and_a_directory_is_beside_the_file(yaml_file, monkeypatch, tmp_path):
    monkeypatch.setenv("HIVE_PASSWORD", SECRET)
    settings = read_settings(yaml_file("warehouse: hive://etl:${HIVE_PASSWORD}@host\nvault: ./vaults"))
    assert (settings.warehouse, settings.vault) == (f"hive://etl:{SECRET}@host", str(tmp_path / "vaults"))
    assert SECRET not in repr(settings)


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("pause: 1s\nretension: 7d", 2, "did you mean `retention`?"),
        ("tables:\n  a.b:\n    audits:\n      notnull: [x]", 4, "did you mean `not_null`?"),
        ("retention: 7", 1, "a number and a unit"),
        ('vault: "D:\\0vaults"', 1, "single quotes"),
        ("lease: 0", 1, "under a second"),
        ("pause: 1s\npause: 2s", 2, "on line 1 too"),
        ("pause: 1s\n---\npause: 2s", 3, "second document"),
        ("tables:\n  orders: {key: id}", 2, "database.table"),
        ("tables:\n  a.b: {key: id}\n  A.B: {key: id}", 3, "a.b is given twice"),
        ("tables:\n  a.b: {latest_by: ts}", 2, "need a `key`"),
        ("tables:\n  a.b: {key: id, scope: day}", 2, "partition or table"),
        ("tables:\n  a.b:\n    audits: {min_rows: 1.000}", 3, "whole number"),
        ("tables:\n  a.b:\n    audits: {min_rows: 2, max_rows: 1}", 3, "no load could pass"),
        ("tables:\n\ta.b: {}", 2, "not tabs"),
        ("pause: 1s\nlease:\N{NO-BREAK SPACE}9s\nretention: 1d", 3, "no-break spaces"),
        ("```yaml\npause: 1s\n```", 1, "remove the ```"),
        ("warehouse: ${NOT_SET_ANYWHERE}", 1, "NOT_SET_ANYWHERE is not set"),
        ("warehouse: !!python/name:os.getcwd x", 1, "tags"),
        (f"warehouse: hive://etl:{SECRET}@host: x", 1, "not YAML"),
        (f'pause: 1s\nwarehouse: "hive://etl:{SECRET}@host', 2, "not YAML"),
        (f"warehouse: !{SECRET}! x", 1, "not YAML"),
        (f"warehouse: *{SECRET}", 1, "no anchor"),
        (f"pause: 1s\n  hive://etl:{SECRET}@host", 1, "`pause` is not valid"),
        (f"notifications:\n  slack://{SECRET}/x:", 2, "no key like this one"),
        (f"notifications:\n  urls:\n    - {SECRET}", 3, "not a URL"),
        (f"- hive://etl:{SECRET}@host", 1, "key: value"),
    ],
)
def test_an_error_gives_the_line_and_no_secret(yaml_file, text, line, says):
    with pytest.raises(BadInput) as raised:
        read_settings(path := yaml_file(text))
    assert str(raised.value).startswith(f"{path}:{line}: ")
    assert says in str(raised.value)
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_a_file_that_is_missing_or_not_text_is_named(tmp_path):
    with pytest.raises(BadInput, match="No such file"):
        read_settings(tmp_path / "settings.yaml")
    (tmp_path / "settings.yaml").write_bytes(b"pause: 1s\n# caf\xe9\n")
    with pytest.raises(BadInput, match=r":2: this is not plain UTF-8"):
        read_settings(tmp_path / "settings.yaml")
    (tmp_path / "settings.yaml").write_text(r'vault: "C:\U20240721"')
    with pytest.raises(BadInput, match="not YAML"):
        read_settings(tmp_path / "settings.yaml")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("#" * (MAX_BYTES + 1), "bytes"),
        ("[" * 100_000, "nests"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "values"),
    ],
    ids=["size", "depth", "aliases"],
)
def test_a_file_past_a_limit_is_refused_at_once(yaml_file, text, says):
    started = time.process_time()
    with pytest.raises(BadInput, match=says):
        read_settings(yaml_file(text))
    assert time.process_time() - started < 1
