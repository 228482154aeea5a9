"""Interrupts a verb, its resume and its undo, and looks at the table after each blow."""

import random
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from recovery import RecoveryError
from tests.core.cases import CASES, DAMAGED, FRESH_A, FRESH_C, NULL, A, Case
from tests.core.faults import Fault, watched

COMMIT = "before write_document"


@dataclass(frozen=True)
class Scenario:
    case: Case
    before: list = field(default_factory=lambda: DAMAGED)
    prepare: Callable = lambda wh, table: None  # takes the damaged table to the rows `before`
    is_done: Callable | None = None  # for a verb that has no undo


def _lose_a_day(wh, table):
    wh.snapshot(table.name)
    shutil.rmtree(table.directory / "dt=b")
    table.append(FRESH_A + FRESH_C)


def _unregister(wh, table):
    table.spark.sql(f"ALTER TABLE {table.name} DROP PARTITION (dt = 'b')")


SCENARIOS = {verb: Scenario(case) for verb, case in CASES.items()} | {
    "restore": Scenario(
        Case(lambda wh, table: wh.restore(table.name, snapshot="latest").apply(), DAMAGED),
        A + A + NULL + FRESH_A + FRESH_C,
        _lose_a_day,
    ),
    "repair": Scenario(
        Case(lambda wh, table: wh.repair(table.name, where="dt = 'b'").apply(), DAMAGED), A + A + NULL, _unregister
    ),
    "snapshot": Scenario(
        Case(lambda wh, table: wh.snapshot(table.name), DAMAGED),
        is_done=lambda wh, table: (
            not wh.restore(table.name, snapshot="latest").changed
            and set(table.files().values()) <= set(table.vault_files().values())
        ),
    ),
    "expire": Scenario(
        Case(lambda wh, table: wh.expire(table.name, older_than="0s").apply(), CASES["remove_where"].rows),
        CASES["remove_where"].rows,
        CASES["remove_where"].run,
        is_done=lambda wh, table: all(path.startswith("records/") for path in table.vault_files()),
    ),
}


@dataclass
class Tally:
    points: int = 0
    wrong_reads: list = field(default_factory=list)
    files_lost: list = field(default_factory=list)
    wrong_ends: list = field(default_factory=list)  # after a retry, or an undo

    @property
    def faults(self):
        return self.wrong_reads + self.files_lost + self.wrong_ends


def _by_partition(rows):
    return {dt: Counter(row for row in rows if row[3] == dt) for dt in (*"abc", None)}


class Trial:
    """`damaged_table()` gives a new table that holds DAMAGED."""

    def __init__(self, wh, damaged_table, verb):
        self.wh, self.verb, self.scenario, self.tally = wh, verb, SCENARIOS[verb], Tally()
        self._damaged_table, self._rng, self._story = damaged_table, random.Random(verb), []

    def survey(self):
        """The points of an undisturbed run from its commit on, and those of its undo."""
        self._begin()
        forth = self._interrupt(self._mend, Fault()).passed
        back = [] if self.scenario.is_done else self._interrupt(self._undo, Fault()).passed
        return forth[forth.index(COMMIT) :], back

    def before_the_commit(self, step=1):
        """Such a fault leaves the table as it was, so each attempt is the retry of the last, and gets further."""
        self._begin()
        point = 0
        while COMMIT not in self._interrupt(self._mend, Fault(point)).passed:
            point += step
        self._recover_and_undo(None)

    def after_the_commit(self, point, point_of_undo=None, undo=True):
        self._begin()
        self._interrupt(self._mend, Fault(point, counted_from=COMMIT))
        if undo:
            self._recover_and_undo(point_of_undo)
        else:
            self._recover(self._mend, self.scenario.case.rows)

    def _begin(self):
        self.table = self._damaged_table()
        self.scenario.prepare(self.wh, self.table)
        self._files, self._story = self.table.files(), [self.verb]

    def _recover_and_undo(self, point):
        self._recover(self._mend, self.scenario.case.rows)
        if self.scenario.is_done:
            self._note(self.tally.wrong_ends, not self.scenario.is_done(self.wh, self.table))
            return
        self._story.append("undo")
        self._interrupt(self._undo, Fault(point))
        self._recover(self._undo, self.scenario.before)
        self._note(self.tally.wrong_ends, self.table.files() != self._files)

    def _recover(self, action, rows):
        """The resume is interrupted too. A load's retry must do without another."""
        if self.wh.status(self.table.name).open_run:
            self._story.append("resume")
            self._interrupt(lambda wh: wh.resume(self.table.name), Fault(self._rng.randrange(6, 60)))
            if action == self._undo or self.verb not in ("overwrite", "full_refresh", "append", "upsert"):
                self.wh.resume(self.table.name)
        action(self.wh)
        self._note(self.tally.wrong_ends, Counter(self.table.rows()) != Counter(rows))

    def _mend(self, wh):
        self.scenario.case.run(wh, self.table)

    def _undo(self, wh):
        wh.undo(self.wh.history(self.table.name)[0].id).apply()

    def _interrupt(self, action, fault):
        try:
            action(watched(self.wh, fault, lease=3))
        except RecoveryError:
            if not fault.struck:
                raise
        if fault.struck:
            self.tally.points += 1
            self._story.append(f"{fault.point}: {fault.struck}")
            self._look()
        return fault

    def _look(self):
        table, case = self.table, self.scenario.case
        kept = {*table.files().values(), *table.vault_files().values()}
        for name, content in self._files.items():
            self._note(self.tally.files_lost, content not in kept, name)
        if self.verb.startswith("rebuild") and not table.spark.catalog.tableExists(table.name):
            return  # between the two RENAMEs a reader gets an error, not an answer
        seen, old, new = map(_by_partition, (table.rows(), self.scenario.before, case.rows))
        torn = any(seen[dt] not in (old[dt], new[dt]) for dt in seen) or (case.whole_table and seen not in (old, new))
        self._note(self.tally.wrong_reads, torn)

    def _note(self, faults, happened, detail=""):
        if happened:
            faults.append(" / ".join([self._story[0], *self._story[1:][-6:], detail]))
