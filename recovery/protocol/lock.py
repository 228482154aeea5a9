"""The table's lock: a marker in the metastore, with an owner, a lease and a generation."""

import getpass
import os
import random
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from recovery.model.commands import command
from recovery.model.errors import EngineFailure, RecoveryError, Refused
from recovery.protocol.workspace import Workspace, progress
from recovery.vault.markers import Marker

_RENEWALS_PER_LEASE = 6
_LONG_DEAD = 30  # leases; far more than any two machines' clocks differ by


def current_user() -> str:
    try:
        return f"{getpass.getuser()}@{socket.gethostname()}"
    except (KeyError, OSError):  # a container may run as a user with no name
        return f"{os.getuid()}@{socket.gethostname()}"


class Lock:
    def __init__(self, workspace: Workspace, purpose: str) -> None:
        self._workspace, self._markers = workspace, workspace.markers
        self._owner = f"{current_user()}, process {os.getpid()}, for {purpose}"
        self._lease = workspace.settings.lease.total_seconds()
        self._generation = 0
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._renew, name="hive-recovery-lock", daemon=True)

    def __enter__(self) -> "Lock":
        deadline = time.monotonic() + self._workspace.settings.lock_wait.total_seconds()
        watched, since = None, 0.0
        while True:
            marker = self._markers.newest()
            if marker != watched:  # a lease runs on this machine's clock, from the last renewal that it saw
                watched, since = marker, time.monotonic()
            if not marker or not marker.held or _is_dead(marker, time.monotonic() - since):
                if self._take(marker.generation + 1 if marker else 1):
                    return self
            elif time.monotonic() > deadline:
                cause = f"{self._workspace.name} is locked by {marker['owner']}."
                raise Refused(cause, "run the command again when that has finished")
            else:
                progress(f"Waiting for {marker['owner']}")
            time.sleep(random.uniform(0.1, 0.5))

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._released.set()
        if self._heartbeat.is_alive():
            self._heartbeat.join()
        try:
            # The highest generation stays, or a contender that saw it dead could create its successor twice.
            self._markers.update(self._generation, state="released")
        except RecoveryError:
            if error is None:  # otherwise the lease runs out, and the first failure is the one to tell
                raise

    def check(self) -> None:
        if self._markers.generations()[-1:] != [self._generation]:
            cause = f"This run stalled, and another took over the lock on {self._workspace.name}."
            raise Refused(cause, command("history", self._workspace.name))

    def _take(self, generation: int) -> bool:
        place = {"vault": self._workspace.vault.root, "home": self._workspace.home}
        holder = {"owner": self._owner, "machine": _machine(), "process": str(os.getpid())}
        lease = {"state": "held", "lease": str(self._lease), "renewed": str(time.time())}
        try:
            if not self._markers.create(generation, **place, **holder, **lease):
                return False
        except EngineFailure:
            # The rival that took the name may have been succeeded, and its marker dropped, before we could look.
            if max(self._markers.generations(), default=0) > generation:
                return False
            raise
        self._generation = generation
        try:
            generations = self._markers.generations()
            if generations[-1:] != [generation]:  # we were so slow that this generation had come and gone
                self._markers.drop(generation)
                return False
            for older in generations[:-1]:
                self._markers.drop(older)
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        self._heartbeat.start()
        return True

    def _renew(self) -> None:
        while not self._released.wait(self._lease / _RENEWALS_PER_LEASE):
            with suppress(RecoveryError):  # `check` notices if the lock is lost
                self._markers.update(self._generation, renewed=str(time.time()))


def _is_dead(marker: Marker, silence: float) -> bool:
    lease = float(marker["lease"])
    if silence > lease or time.time() - float(marker["renewed"]) > _LONG_DEAD * lease:
        return True
    if marker["machine"] and marker["machine"] == _machine():
        try:
            os.kill(int(marker["process"]), 0)  # signal 0 only asks whether the process exists
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False


def _machine() -> str:
    """Equal only where process ids mean the same. A host's name is not enough: containers share them."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip() + os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""
