"""One operation's view of one table: its engine session, its definition, its vault and its partitions."""

import difflib
import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from recovery.engines.contracts import Engine
from recovery.model.commands import command
from recovery.model.errors import BadInput, OpenRun
from recovery.model.files import Listing, split_path
from recovery.model.partitions import Key, Partition, PartitionState, directory_under
from recovery.model.settings import Settings
from recovery.model.table import SCRATCH_NAME, Table, TableName
from recovery.protocol.admission import Admission, admit_definition
from recovery.vault.journal import Journal
from recovery.vault.layout import Vault
from recovery.vault.locating import Locator, Place

# Each long step announces itself here, at INFO.
progress = logging.getLogger("recovery.progress").info


class Workspace:
    def __init__(self, engine: Engine, settings: Settings, name: TableName, labels: Mapping[str, str]) -> None:
        self.engine, self.files, self.settings, self.name, self.labels = engine, engine.files, settings, name, labels
        self.scratch_database = (settings.scratch_database or name.database).lower()
        self._locator = Locator(engine, settings, name)
        self.found: Table | None = None
        self.future: Table | None = None  # a table that the operation is about to create
        self.describe()

    def describe(self) -> None:
        """Reads the definition again."""
        self.found = self.engine.describe(self.name)
        self._admission: Admission | None = None
        if self.found:
            admit_definition(self.found)
            self.engine.prepare(self.found)

    @property
    def table(self) -> Table:
        if table := self.found or self.future:
            return table
        if self.is_marked:
            self.refuse_renamed()
            self.refuse_open_run()
            raise BadInput(f"{self.name} doesn't exist, but its vault does.", command("restore", self.name))
        raise self._missing()

    def _missing(self) -> BadInput:
        names = [name for name in self.engine.tables(self.name.database) if not SCRATCH_NAME.fullmatch(name)]
        near = [f"{self.name.database}.{name}" for name in difflib.get_close_matches(self.name.name, names)]
        advice = f"did you mean {' or '.join(near)}?" if near else "check the name, and the warehouse"
        return BadInput(f"There is no table {self.name}.", advice)

    @property
    def admission(self) -> Admission:
        self._admission = self._admission or Admission(self.engine, self.table, exists=bool(self.found))
        return self._admission

    def will_create(self, table: Table) -> None:
        """A new table has the vault of its name only if it is made in the same directory."""
        self.future, self._admission = table, None
        self.__dict__.pop("_place", None)

    @property
    def is_marked(self) -> bool:
        """Whether the metastore tells where this name's vault is."""
        return self._locator.marker is not None

    @cached_property
    def _place(self) -> Place:
        if place := self._locator.place_of(self.found or self.future):
            return place
        raise self._missing()

    @property
    def vault(self) -> Vault:
        return self._place.vault

    @property
    def home(self) -> str:
        return self._place.home or self.table.location

    @property
    def journal(self) -> Journal:
        return self._place.journal

    @property
    def has_inherited_vault(self) -> bool:
        return self._place.is_inherited

    def successor(self) -> TableName | None:
        """What the table is called now, if it is missing because it was renamed."""
        return self._locator.successor(self.vault) if not self.found and self.is_marked else None

    def refuse_renamed(self) -> None:
        if successor := self.successor():
            raise BadInput(f"{self.name} was renamed to {successor}, and its vault went with it.", "use that name")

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
        self.admission.admit_table()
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
        for key, (entry, directory, listing) in self.look(keys).items():
            states[key] = PartitionState(key, directory, listing.files if listing else (), directory if entry else None)
            self.admission.admit_partition(states[key], entry, listing)
        self.admission.admit_directories(states.values())
        return states

    def returning(self, homes: Mapping[Key, str]) -> dict[Key, PartitionState]:
        """Dropped partitions, to plan on in the directories that they had."""
        listings, states = self.files.list(set(homes.values())), {}
        for key, home in homes.items():
            states[key] = PartitionState(key, home, listing.files if (listing := listings[home]) else (), None)
            self.admission.admit_location(states[key], listing)
        self.admission.admit_directories(states.values())
        return states

    def traced(self, state: PartitionState) -> PartitionState:
        """With the origin of each file that a run wrote in place of others, so that it counts as their write."""
        origins = self.journal.origins()
        files = (replace(file, origin=origins.get((state.key, file.original_name))) for file in state.files)
        return replace(state, files=tuple(files)) if origins else state
