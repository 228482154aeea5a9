"""A real engine whose calls can be made to fail, or to let a rival in, at a chosen point."""

import threading
from dataclasses import replace
from datetime import timedelta

from recovery import EngineFailure, Warehouse

NOT_OPERATIONS = {"render", "path_of", "close", "prepare", "current_database", "check_privileges", "bind", "reads"}
NOT_OPERATIONS |= {"reads_as_hive", "freshen"}
CHANGES = {"move", "copy", "make_directories", "seal", "delete", "prune", "write_document", "write", "relocate"}
CHANGES |= {"add_partitions", "drop_partitions", "copy_partitions", "refresh", "rename", "drop_table", "create_like"}
CHANGES |= {"create_table", "create_twin", "complete_table", "set_access", "create_marker", "update_marker"}
NO_PROCESS = str(2**30)


class Watched:
    """Passes each metastore and file operation to `hook(name, arguments, perform)`."""

    def __init__(self, target, hook):
        vars(self).update(_target=target, _hook=hook)

    def __setattr__(self, name, value):
        setattr(self._target, name, value)

    def __getattr__(self, name):
        value = getattr(self._target, name)
        if name == "files":
            return Watched(value, self._hook)
        if name == "session":
            return lambda: Watched(value(), self._hook)
        if not callable(value) or name in NOT_OPERATIONS or name == "caller":
            return value
        return lambda *arguments, **options: self._hook(name, arguments, lambda *given: value(*given, **options))


def watched(wh, hook, lease=0.3):
    """A dead owner in this process looks alive, so the next one must wait out its lease: keep that short."""
    return Warehouse(Watched(wh.engine, hook), replace(wh.settings, lease=timedelta(seconds=lease)))


class Fault:
    """Strikes at the point with this number. A read has one point; a change has one before and one after it takes
    effect, and a move of several files one halfway.

    Before or during a change it is a kill: all later calls fail too. Elsewhere one call fails, and the rest work.
    """

    def __init__(self, point=None, counted_from=None, kills=False, looks_dead=True):
        self._always_kills, self._looks_dead = kills, looks_dead
        self.counted_from = counted_from  # the point that has the number 0, if not the first
        self.point, self.passed, self.struck, self._dead = point, [], None, False
        self._thread = threading.current_thread()

    def __call__(self, name, arguments, perform):
        if self._dead:
            raise EngineFailure("The process is dead.")
        if threading.current_thread() is not self._thread:  # the lock's heartbeat, which keeps its own time
            return perform(*arguments)
        if name == "create_marker" and self._looks_dead:  # so that nobody waits out the lease
            arguments = (arguments[0], {**arguments[1], "recovery.process": NO_PROCESS})
        self._reach(f"before {name}", kills=name in CHANGES)
        if name in ("move", "copy") and len(pairs := arguments[0]) > 1:
            perform(pairs[: len(pairs) // 2])
            self._reach(f"during {name}", kills=True)
            arguments = (pairs[len(pairs) // 2 :],)
        result = perform(*arguments)
        if name in CHANGES:
            self._reach(f"after {name}", kills=False)
        return result

    def _reach(self, point, kills):
        self.passed.append(point)
        start = self.counted_from or self.passed[0]
        if start in self.passed and len(self.passed) - 1 - self.passed.index(start) == self.point:
            self.struck, self._dead = point, kills or self._always_kills
            raise EngineFailure(f"Injected {point}.")


class Rival:
    """Runs `action` once, before or after the `nth` call of the operation `name` whose arguments mention `about`."""

    def __init__(self, name, action, after=True, nth=1, about=""):
        self.name, self.action, self.after, self.left, self.about = name, action, after, nth, about

    def __call__(self, name, arguments, perform):
        due = name == self.name and self.about in str(arguments)
        self.left -= due
        due = due and self.left == 0
        if due and not self.after:
            self.action()
        result = perform(*arguments)
        if due and self.after:
            self.action()
        return result
