"""Seeded histories of every verb that changes a table, each step compared with a model in plain Python."""

import itertools
import random
import time
import uuid
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

import pytest

from recovery import Refused
from tests.contract.conftest import sites  # noqa: F401
from tests.contract.sites import SqlTable
from tests.tables import STORAGE

DAYS = ("d1", "d2", "d3")


@dataclass(frozen=True)
class State:
    rows: tuple = ()  # (id, item, version, dt)
    landed: frozenset = field(default_factory=frozenset)  # (batch id, dt)

    def without(self, days):
        return tuple(row for row in self.rows if row[3] not in days)


class History:
    """Each step acts on the table and on the model. `site` may be any engine's."""

    def __init__(self, site, table, storage, seed):
        self.storage = storage
        self.is_on_record = False  # the vault has its present name and columns
        self.site, self.wh, self.table, self.name = site, site.wh, table, table.name
        self.random, self.numbers = random.Random(seed), itertools.count(1)
        self.state, self.loads, self.snapshots = State(), [], []
        self.last = None  # our newest run and the state before it, while nothing else has happened since
        self.moments = []  # time, state, and how many losses had come before
        self.losses = 0  # expiries and other tools' overwrites, after which a restore may refuse
        self.unseen = {}  # for each day that another tool wrote to since the last snapshot, when it first did

    def play(self, steps):
        self.foreign_append()
        self.snapshot()
        deck = []
        for _ in range(steps):
            time.sleep(0.03)
            self.moments.append((datetime.now(timezone.utc), self.state, self.losses))
            time.sleep(0.03)
            deck = deck or self.random.sample(STEPS, len(STEPS))  # so that a short history draws every step
            step = deck.pop()
            print(step.__name__)
            step(self)
            self.table.assert_rows(self.padded(self.state.rows))

    def padded(self, rows):
        """With NULL in each column that was added."""
        return [(*row[:3], *[None] * (len(self.table.fields) - 4), row[3]) for row in rows]

    def fresh(self, days=None):
        days = days or self.random.sample(DAYS, self.random.randint(1, 2))
        return tuple((number := next(self.numbers), "new", number, day) for day in days * 2)

    def ran(self, run, state):
        if run.changed:
            self.last = (run, self.state)
        self.state = state

    def load(self, mode, rows, batch=None):
        options = {"append": {"batch_id": batch}, "upsert": {"key": "id", "latest_by": "version", "scope": "table"}}
        state, landed = self.state, self.state.landed
        lacking = {row[3] for row in rows if row not in state.rows}
        source = self.table.frame(self.padded(rows))
        if any((batch, row[3]) in landed and row[3] in lacking for row in state.rows):
            # Something else has taken the place of some of its rows. A replay must not pass for done.
            with pytest.raises(Refused, match="A later write has replaced"):
                self.wh.load(source, self.name, mode=mode, batch_id=batch)
            return
        run = self.wh.load(source, self.name, mode=mode, **options.get(mode, {}))
        if mode == "append":
            after = state.rows + tuple(row for row in rows if (batch, row[3]) not in landed or row[3] in lacking)
            landed |= {(batch, row[3]) for row in rows}
        elif mode == "upsert":
            ids = {row[0] for row in rows}
            newest = {row[0]: row for row in sorted(state.rows + rows, key=lambda row: row[2]) if row[0] in ids}
            after = (*(row for row in state.rows if row[0] not in ids), *newest.values())
        else:
            after = state.without(DAYS if mode == "full_refresh" else {row[3] for row in rows}) + rows
        assert sorted(after) != sorted(state.rows) or not run.changed, "equal content must change nothing"
        self.loads.append((mode, rows, batch))
        self.ran(run, State(after, landed))

    def overwrite(self):
        self.load("overwrite", self.fresh())

    def full_refresh(self):
        self.load("full_refresh", self.fresh())

    def append(self):
        self.load("append", self.fresh(), f"batch-{next(self.numbers)}")

    def upsert(self):
        ids = sorted({row[0] for row in self.state.rows})
        moving = self.random.sample(ids, min(2, len(ids)))
        moved = tuple((id, "moved", next(self.numbers), self.random.choice(DAYS)) for id in moving)
        self.load("upsert", moved + self.fresh()[:1])

    def replay(self):
        """Any earlier load, however stale."""
        self.load(*self.random.choice(self.loads)) if self.loads else self.append()

    def undo(self):
        if not self.last:
            self.upsert()
        run, before = self.last
        self.ran(self.wh.undo(run).apply(), before)

    def snapshot(self):
        taken = self.wh.snapshot(self.name)
        if taken.changed:
            self.snapshots.append((taken.id, self.state))
        self.unseen.clear()
        self.is_on_record = True

    def foreign_append(self):
        rows = self.fresh()
        self.foreign({row[3] for row in rows})
        self.table.append(self.padded(rows))
        self.state = replace(self.state, rows=self.state.rows + rows)

    def foreign_overwrite(self):
        day = self.random.choice(DAYS)
        if day in self.unseen:  # files that came and went between two records leave no trace
            self.moments = [it for it in self.moments if it[0] < self.unseen[day]]
        self.foreign({day})
        time.sleep(1)  # the metastore tells a new partition from an overwritten one in whole seconds
        rows = self.fresh([day])
        columns = ", ".join(name for name, _ in self.table.fields[:-1])
        select = f"SELECT {columns} FROM ({self.table.frame(self.padded(rows))}) v"
        self.site.sql(f"INSERT OVERWRITE TABLE {self.name} PARTITION (dt = '{day}') {select}")
        self.state, self.losses = replace(self.state, rows=self.state.without({day}) + rows), self.losses + 1

    def foreign_rename(self):
        new = f"default.renamed_{uuid.uuid4().hex[:8]}"
        self.site.sql(f"ALTER TABLE {self.name} RENAME TO {new}")
        self.name = self.table.name = new
        self.is_on_record = False
        self.last = self.last and (self.last[0].id, self.last[1])

    def foreign_new_column(self):
        name = f"added_{next(self.numbers)}"
        self.site.sql(f"ALTER TABLE {self.name} ADD COLUMNS ({name} string){' CASCADE' * self.site.is_hive}")
        self.table.fields.insert(-1, [name, "string"])
        self.is_on_record = False

    def foreign_other_columns(self):
        """For a moment the name stands for a table of the columns in another order, which must get no old file."""
        if not self.is_on_record:
            self.snapshot()
        columns = ", ".join(" ".join(field) for field in reversed(self.table.fields[:-1]))
        storage = f"PARTITIONED BY (dt string) {STORAGE[self.storage]} LOCATION '{self.table.directory}'"
        self.site.sql(f"DROP TABLE {self.name}")
        self.site.sql(f"CREATE EXTERNAL TABLE {self.name} ({columns}) {storage}")
        with pytest.raises(Refused, match="other columns"):
            self.wh.restore(self.name, snapshot=self.snapshots[-1][0])
        self.drop()

    def foreign(self, days):
        self.last = None
        for day in days:
            self.unseen.setdefault(day, datetime.now(timezone.utc))
        if not self.site.is_hive:
            self.site.sql(f"REFRESH TABLE {self.name}")

    def drop(self):
        if not self.is_on_record:  # a dropped table comes back as its newest record has it
            self.snapshot()
        self.site.sql(f"DROP TABLE {self.name}")
        self.wh.restore(self.name).apply()
        # In a table made anew, a batch id counts only where its files are, which this model doesn't follow.
        self.last, self.loads = None, [load for load in self.loads if load[0] != "append"]
        self.losses += 1

    def restore(self, then, **source):
        day = self.random.choice([None, None, *sorted({row[3] for row in then.rows})])
        where, days = (f"dt = '{day}'", {day}) if day else (None, set(DAYS))
        run = self.wh.restore(self.name, where=where, **source).apply()
        assert not self.wh.restore(self.name, where=where, **source).changed
        changed = {it.partition["dt"] for it in run.partitions}
        landed = {it for it in self.state.landed if it[1] not in changed} | {
            it for it in then.landed if it[1] in changed
        }
        rows = self.state.without(days) + tuple(row for row in then.rows if row[3] in days)
        self.ran(run, State(rows, frozenset(landed)))

    def restore_snapshot(self):
        snapshot, then = self.random.choice(self.snapshots)
        self.restore(then, snapshot=snapshot)

    def restore_before(self):
        moment, then, losses = self.random.choice(self.moments)
        try:
            self.restore(then, before=moment)
        except Refused as refusal:
            print(refusal)
            # Without the files' times, nothing tells when another tool wrote.
            assert losses != self.losses or "this server" in refusal.cause

    def expire(self):
        if not self.wh.engine.files.knows_directories:
            with pytest.raises(Refused, match="can't list"):
                self.wh.expire(self.name)
            return
        self.wh.expire(self.name, older_than="0").apply()
        if self.last:
            with pytest.raises(Refused, match="has expired"):
                self.wh.undo(self.last[0])
        self.last, self.snapshots, self.losses = None, self.snapshots[-1:], self.losses + 1
        assert [it.id for it in self.wh.snapshots(self.name)] == [self.snapshots[0][0]]
        assert self.wh.verify_snapshot(self.name).ok


STEPS = [
    *(History.overwrite, History.full_refresh, History.append, History.upsert, History.replay, History.replay),
    *(History.undo, History.snapshot, History.foreign_append, History.foreign_overwrite, History.drop),
    *(History.restore_snapshot, History.restore_before, History.restore_before, History.expire),
    *(History.foreign_rename, History.foreign_new_column, History.foreign_other_columns),
]
LONG = [("spark", seed, 45) for seed in range(1, 7)]
LONG += [(server, 6, len(STEPS)) for server in ("spark_thrift", "hive", "hive_without_dfs")]


@pytest.mark.parametrize(
    ("engine", "seed", "steps"),
    [("spark", 0, len(STEPS)), *(pytest.param(*it, marks=pytest.mark.sweep) for it in LONG)],
)
def test_the_table_follows_the_model(sites, tmp_path, engine, seed, steps):  # noqa: F811
    site = sites(engine)
    storage = ("parquet", "orc", "text")[seed % 3]
    History(site, SqlTable(site, tmp_path, storage=storage), storage, seed).play(steps)
