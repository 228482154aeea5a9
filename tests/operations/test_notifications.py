import logging
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import pytest

from recovery import EngineFailure, Refused, Settings, Warehouse
from recovery.model.settings import Notifications
from recovery.operations.notifications import notify


def sending(wh, *urls, hold_back=timedelta(hours=1), **settings):
    return Warehouse(wh.engine, replace(wh.settings, notifications=Notifications(urls, hold_back), **settings))


def test_a_month_of_one_failure_sends_one_message(alerting, webhook, make_table):
    table, other = make_table().name, make_table().name
    for day in range(1, 4):
        error = f"The source has {day * 999:,} rows in dt=2024-07-{day:02}."
        assert notify(alerting, table, "Load failed", error, failure_key=error) == (day == 1)
    assert notify(alerting, table, "Load failed", "No such column", failure_key="No such column")
    assert notify(alerting, other, "Load failed", error, failure_key=error)
    assert notify(alerting, table, "Done", "text") and notify(alerting, table, "Done", "text")
    assert [it["type"] for it in webhook.messages] == ["failure"] * 3 + ["info"] * 2
    assert "held back until" in webhook.messages[0]["message"]


def test_of_loads_that_fail_together_one_sends(wh, webhook, make_table):
    table, waiting = make_table().name, sending(wh, webhook.url, pause=timedelta(seconds=0.5))
    with ThreadPoolExecutor(8) as pool:
        sent = list(pool.map(lambda _: notify(waiting, table, "Load failed", "why", "why"), range(8)))
    assert sum(sent) == len(webhook.messages) == 1


def test_another_process_is_held_back_by_the_vault(alerting, webhook, make_table):
    table = make_table()
    # Derby admits one process, so the other reaches the vault without the metastore.
    other = """if True:
        import sys, types
        from recovery import Settings
        from recovery.engines.local_files import LocalFiles
        from recovery.model.settings import Notifications
        from recovery.operations.notifications import notify
        from recovery.vault.layout import Vault
        from recovery.vault.notes import Notes
        notes = Notes(LocalFiles(), Vault(sys.argv[1]), lambda: None)
        settings = Settings(notifications=Notifications((sys.argv[2],)))
        wh = types.SimpleNamespace(settings=settings, notes=lambda _: notes)
        print(*(notify(wh, "t", "Load failed", why, why) for why in ("why", "another reason")))
    """
    assert notify(alerting, table.name, "Load failed", "why", "why")
    command = [sys.executable, "-c", other, alerting.status(table.name).vault, webhook.url]
    assert subprocess.check_output(command, text=True) == "False True\n"


def test_a_repeat_is_sent_once_the_time_is_over(wh, webhook, make_table):
    table, brief = make_table().name, sending(wh, webhook.url, hold_back=timedelta(seconds=0.2))
    assert notify(brief, table, "Load failed", "why", "why")
    time.sleep(0.25)
    assert notify(brief, table, "Load failed", "why", "why")


def test_repeats_are_held_back_for_a_table_that_is_not_there(alerting, webhook):
    assert [notify(alerting, "default.nowhere", "Load failed", "why", "why") for _ in range(2)] == [True, False]


def test_a_message_that_is_refused_is_logged_and_holds_nothing_back(alerting, webhook, make_table, caplog):
    table, webhook.status = make_table().name, 500
    with caplog.at_level(logging.INFO):
        assert not notify(alerting, table, "Load failed", "why", "why")
    assert "not sent to URL 1" in caplog.text
    assert "s3cr3t" not in caplog.text
    webhook.status = 200
    assert notify(alerting, table, "Load failed", "why", "why")


def test_one_bad_url_does_not_stop_the_others(wh, webhook, monkeypatch, caplog):
    monkeypatch.setenv("ALERT_URL", webhook.url)
    assert notify(sending(wh, "nosuch://s3cr3t", "${NOT_SET_ANYWHERE}", "${ALERT_URL}"), "a.b", "Done", "text")
    assert "URL 1" in caplog.text and "NOT_SET_ANYWHERE" in caplog.text and "s3cr3t" not in caplog.text
    assert len(webhook.messages) == 1


def test_a_message_holds_no_row_and_no_secret(alerting, webhook, make_table):
    table = make_table()
    with pytest.raises(Refused, match="Such as") as raised:
        alerting.load(table.frame([(1, "private", None, "a")]), table.name, audits={"not_null": "version"})
    more = "It can't cast 'O'Neil' or the value 300L where dt = '2024-07-21' from hive://etl:p@ss@host;password=hunter2"
    notify(alerting, table.name, "Load failed", f"{raised.value}\n{more}", raised.value.cause)
    assert webhook.messages[0]["message"].splitlines()[:3] == [
        "Audit failed: version is not null, for 1 row.",
        "Next: correct the source; nothing was published",
        "It can't cast '…' or the value '…' where dt = '2024-07-21' from hive://…@host;password=…",
    ]


def test_a_failure_is_sent_though_it_can_be_noted_nowhere(webhook, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    settings = Settings(notifications=Notifications((webhook.url,)))
    unreachable = Mock(settings=settings, **{"notes.side_effect": EngineFailure("The metastore is down.")})
    assert notify(unreachable, "a.b", "Load failed", "why", "why")
    assert "can't be held back" in webhook.messages[0]["message"]
