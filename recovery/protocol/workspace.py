"""One operation's view of one table: its engine session, its definition, its vault and its partitions."""

import difflib
import logging
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from recovery.engines.contracts import Engine
from recovery.model.commands import command
from recovery.model.errors import BadInput, OpenRun, Refused
from recovery.model.files import Listing, is_hidden, is_within, split_path
from recovery.model.partitions import Key, Partition, PartitionState, directory_under, partition_label
from recovery.model.settings import Settings
from recovery.model.support import refuse_unsupported
from recovery.model.table import SCRATCH_NAME, Table, TableName
from recovery.vault.journal import Journal
from recovery.vault.layout import Vault, is_stand_in
from recovery.vault.markers import Markers

# Each long step announces itself here, at INFO.
progress = logging.getLogger("recovery.progress").info


class Workspace:
    def __init__(self, engine: Engine, settings: Settings, name: TableName, labels: Mapping[str, str]) -> None:
        self.engine, self.files, self.settings, self.name, self.labels = engine, engine.files, settings, name, labels
        self.scratch_database = (settings.scratch_database or name.database).lower()
        self.markers = Markers(engine, name, self.scratch_database)
        self.found: Table | None = None
        self.future: Table | None = None  # a table that the operation is about to create
        self.describe()

    def describe(self) -> None:
        """Reads the definition again."""
        self.found = self.engine.describe(self.name)
        if self.found:
            refuse_unsupported(self.found)
            self.engine.prepare(self.found)

    @property
    def table(self) -> Table:
        if table := self.found or self.future:
            return table
        if self.markers.newest():
            self.refuse_open_run()
            raise BadInput(f"{self.name} doesn't exist, but its vault does.", command("restore", self.name))
        names = [name for name in self.engine.tables(self.name.database) if not SCRATCH_NAME.fullmatch(name)]
        near = [f"{self.name.database}.{name}" for name in difflib.get_close_matches(self.name.name, names)]
        advice = f"did you mean {' or '.join(near)}?" if near else "check the name, and the warehouse"
        raise BadInput(f"There is no table {self.name}.", advice)

    @cached_property
    def _place(self) -> tuple[Vault, str]:
        """The vault, and the table's own directory. A table made anew somewhere else starts a new vault."""
        marker, table = self.markers.newest(), self.found or self.future
        if marker:
            known = Vault(marker["vault"])
            same_table = not table or table.location == marker["home"] or is_within(table.location, known.root)
            if same_table or Journal(self.files, known).open_commit():
                return known, marker["home"]
        if elsewhere := self.settings.vault:
            directory = elsewhere if ":/" in elsewhere else str(Path(elsewhere).expanduser().absolute())
            vault, home = Vault.within(self.name, directory), table.location if table else ""
        elif "/" not in self.table.location.partition("//")[2] and "//" in self.table.location:
            raise Refused(f"{self.name} is at its file system's root, with no room beside it.", "set `vault`")
        else:
            vault, home = Vault.beside(self.name, self.table.location), self.table.location
        if home and is_within(vault.root, home):
            raise BadInput(f"The vault {vault.root} would be inside the table's directory.", "put it elsewhere")
        return vault, home

    @property
    def vault(self) -> Vault:
        return self._place[0]

    @property
    def home(self) -> str:
        return self._place[1] or self.table.location

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.files, self.vault)

    def make_vault(self) -> None:
        """Its folders take the table's access: they guard what is in them, and let every writer of the table in."""
        if not self.files.can_copy:  # SQL sets no access, and makes a directory as it writes there
            return
        outer = split_path(self.vault.root)[0]
        if self.settings.vault and not outer.endswith(".vault"):
            self.files.make_directories({outer: None})
        self.files.make_directories(dict.fromkeys([self.vault.root, self.vault.records, self.vault.runs], self.home))

    def refuse_open_run(self, keys: Collection[Key] | None = None) -> None:
        commit = self.journal.open_commit()
        if commit and (keys is None or commit.by_rename or any(change.key in keys for change in commit.changes)):
            cause = f"The run {commit.run} ({commit.verb}) is under way or was interrupted."
            raise OpenRun(cause, command("resume", self.name))

    def keys(self) -> list[Key]:
        return self.engine.partition_keys(self.table) if self.found else []

    def look(self, keys: Collection[Key]) -> dict[Key, tuple[Partition | None, str, Listing | None]]:
        """Each partition's entry, directory and listing, as they are, however odd."""
        entries = self.engine.partitions(self.table, keys) if self.found else {}
        directories = {
            key: entries[key].location if key in entries else directory_under(self.table.location, self.table, key)
            for key in keys
        }
        listings = self.files.list(set(directories.values()))
        return {key: (entries.get(key), path, listings[path]) for key, path in directories.items()}

    def states(self, keys: Collection[Key]) -> dict[Key, PartitionState]:
        """Partitions to plan on. Refuses those whose files don't tell their rows."""
        self.refuse_open_run(set(keys))
        states: dict[Key, PartitionState] = {}
        owners: dict[str, Key] = {}
        for key, (entry, directory, listing) in self.look(keys).items():
            if flaw := self._flaw(entry, directory, listing, owners.get(directory)):
                error, cause, next_step = flaw
                raise error(f"In {self.name}, {partition_label(self.table, key)} {cause}.", next_step)
            owners[directory] = key
            states[key] = PartitionState(key, directory, listing.files if listing else (), directory if entry else None)
        self.refuse_claimed([state for state in states.values() if state.files and not state.location])
        return states

    def refuse_claimed(self, unregistered: Collection[PartitionState]) -> None:
        """RENAME PARTITION leaves the directory under its old name, where it looks like nobody's."""
        live = self.engine.partitions(self.table, self.keys()) if unregistered and self.found else {}
        owners = {entry.location: key for key, entry in live.items()}
        for state in unregistered:
            if (owner := owners.setdefault(state.directory, state.key)) != state.key:
                label, other = (partition_label(self.table, key) for key in (state.key, owner))
                cause = f"The directory of {label} belongs to {other} as well."
                raise Refused(cause, f"leave {label} out with --where, or give {other} a directory of its own")

    def _flaw(
        self, entry: Partition | None, directory: str, listing: Listing | None, sharer: Key | None
    ) -> tuple[type[Refused], str, str] | None:
        if is_stand_in(directory):
            return OpenRun, "points at a run's stand-in", command("resume", self.name)
        if nested := [name for name in (listing.directories if listing else ()) if not is_hidden(name)]:
            cause = f"holds the directory {nested[0]}, which some engines read and others skip"
            return Refused, cause, command("repair", self.name)
        if sharer is not None:
            cause = f"shares its directory with {partition_label(self.table, sharer)}"
            return Refused, cause, "give each partition a directory of its own"
        if entry and entry.serde and not self.table.provider and entry.serde != self.table.serde:
            return Refused, f"has another format than the table ({entry.serde})", "leave it out with --where"
        return None
