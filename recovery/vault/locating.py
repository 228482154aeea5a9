"""Finds a table's vault. It follows the table through a RENAME or a move, and a table made anew elsewhere has none.

The metastore gives a table no id, so its creation time stands for one, with its directory or its files as a witness.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from recovery.engines.contracts import Engine
from recovery.model.errors import BadInput, Refused
from recovery.model.files import is_within, split_path
from recovery.model.partitions import PartitionState
from recovery.model.settings import Settings
from recovery.model.table import BACKUP_NAME, SCRATCH_NAME, Table, TableName
from recovery.vault.journal import Journal
from recovery.vault.layout import Vault, vault_around
from recovery.vault.markers import Marker, Markers, markers_of_others

_MOST_WITNESSES = 20  # partitions


@dataclass(frozen=True)
class Place:
    vault: Vault
    journal: Journal
    home: str  # the table's own directory; empty if nothing tells it
    is_inherited: bool = False  # from the table's earlier name


class Locator:
    def __init__(self, engine: Engine, settings: Settings, name: TableName) -> None:
        self._engine, self._settings, self._name = engine, settings, name
        self._databases = list(dict.fromkeys([name.database, (settings.scratch_database or name.database).lower()]))

    @cached_property
    def marker(self) -> Marker | None:
        markers = (Markers(self._engine, self._name, database).newest() for database in self._databases)
        return next(filter(None, markers), None)

    def place_of(self, table: Table | None) -> Place | None:
        """None if the table is gone, and nothing tells where its vault was."""
        if self.marker and (marked := self._marked(self.marker, table)):
            return marked
        if table and (vault := vault_around(table.location)) and (seen := self._at(vault, "").journal.last_seen()):
            return self._at(vault, seen[0].location)
        if not (vault := self._default(table)):
            return None
        place = self._at(vault, table.location if table else "")
        if table and self._claimant(place.journal):
            place = self._at(Vault(f"{vault.root}-{table.created or 0}"), table.location)
        if table and table.created and not place.journal.head:
            former = (it for it in self._former_vaults(table, vault) if self._is_about(self._raw(it), table))
            if inherited := next(former, None):
                return Place(inherited, self._at(inherited, "").journal, table.location, is_inherited=True)
        return place

    def successor(self, vault: Vault) -> TableName | None:
        """For a name that has no table: what that table is called now, if it was renamed."""
        engine, journal, database = self._engine, self._raw(vault), self._name.database
        if not (seen := journal.last_seen()):
            return None
        if claimant := self._claimant(journal):
            return claimant
        names = (
            it for it in engine.tables(database) if not SCRATCH_NAME.fullmatch(it) and not BACKUP_NAME.fullmatch(it)
        )
        tables = filter(None, (engine.describe(TableName(database, name)) for name in names))
        as_old = (it for it in tables if it.created == seen[0].created and it.kind != "view")
        return next((table.name for table in as_old if self._is_about(journal, table)), None)

    def _marked(self, marker: Marker, table: Table | None) -> Place | None:
        place = self._at(Vault(marker["vault"]), marker["home"])
        if not table or is_within(table.location, place.vault.root):
            return place
        if self._claimant(place.journal):
            return None
        if table.location == place.home:
            return place
        seen = place.journal.last_seen()
        if seen and table.created and seen[0].created == table.created:  # it was moved
            return self._at(place.vault, table.location)
        return place if place.journal.open_commit() else None

    def _default(self, table: Table | None) -> Vault | None:
        if elsewhere := self._settings.vault:
            directory = elsewhere if ":/" in elsewhere else str(Path(elsewhere).expanduser().absolute())
            vault = Vault.within(self._name, directory)
        elif not table:
            return None
        elif "/" not in table.location.partition("//")[2] and "//" in table.location:
            raise Refused(f"{self._name} is at its file system's root, with no room beside it.", "set `vault`")
        else:
            vault = Vault.beside(self._name, table.location)
        if table and is_within(vault.root, table.location):
            raise BadInput(f"The vault {vault.root} would be inside the table's directory.", "put it elsewhere")
        return vault

    def _former_vaults(self, table: Table, default: Vault) -> Iterator[Vault]:
        """Those beside its directory under other names, and those whose markers have outlived their names."""
        engine, outer = self._engine, split_path(default.root)[0]
        if outer.endswith(".vault") and engine.files.knows_directories:
            yield from (Vault(f"{outer}/{name}") for name in engine.files.document_names(outer))
        live = [TableName(table.name.database, name) for name in engine.tables(table.name.database)]
        for database in self._databases:
            for marker in markers_of_others(engine, database, live):
                # A scratch database also holds the markers of every other database's tables.
                if database == table.name.database or split_path(marker["home"])[0] == split_path(table.location)[0]:
                    yield Vault(marker["vault"])

    def _is_about(self, journal: Journal, table: Table) -> bool:
        """Whether another name's records are of this table."""
        if not (seen := journal.last_seen()) or seen[0].created != table.created:
            return False
        then, states = seen
        name = claims[-1].table if (claims := journal.claims()) else then.name
        if name != table.name and (namesake := self._engine.describe(name)) and namesake.created == then.created:
            return False
        return then.location == table.location or self._has_any_file(table, states)

    def _has_any_file(self, table: Table, states: list[PartitionState]) -> bool:
        full = [it for it in states if it.files and len(it.key) == len(table.partition_columns)][:_MOST_WITNESSES]
        entries = self._engine.partitions(table, {state.key for state in full})
        listings = self._engine.files.list({entry.location for entry in entries.values()})
        present = {
            (key, it.name): it for key, at in entries.items() if (held := listings[at.location]) for it in held.files
        }
        return any(file.is_same(present.get((state.key, file.name))) for state in full for file in state.files)

    def _claimant(self, journal: Journal) -> TableName | None:
        """The table that took this vault along when it was renamed, if that isn't this one and still exists."""
        if not (claims := journal.claims()) or claims[-1].table == self._name:
            return None
        other, seen = self._engine.describe(claims[-1].table), journal.last_seen()
        return other.name if other and seen and other.created == seen[0].created else None

    def _at(self, vault: Vault, home: str) -> Place:
        return Place(vault, Journal(self._engine.files, vault, self._name), home)

    def _raw(self, vault: Vault) -> Journal:
        return Journal(self._engine.files, vault)
