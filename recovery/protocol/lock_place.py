"""Which database holds a table's one lock, whatever each process's `scratch_database` is."""

import uuid
from datetime import datetime, timezone

from recovery.model.commit import Claim
from recovery.protocol.workspace import Workspace
from recovery.vault.markers import Markers


def lock_markers(workspace: Workspace) -> Markers:
    """The first claim in the vault decides. With none, it is the table's own database if a marker is there already."""
    own = _markers_in(workspace, workspace.name.database)
    if claimed := _claimed_databases(workspace):
        return _markers_in(workspace, claimed[0])
    if workspace.scratch_database == own.database or own.generations():
        return own
    return _markers_in(workspace, workspace.scratch_database)


def claim(workspace: Workspace, markers: Markers) -> None:
    """Tells the vault what another process couldn't guess: where the lock is, and the table's new name."""
    claims, is_elsewhere = workspace.journal.claims(), markers.database != workspace.name.database
    is_renamed = claims[-1].table != workspace.name if claims else workspace.has_inherited_vault
    if is_renamed or (is_elsewhere and markers.database not in _claimed_databases(workspace)):
        workspace.make_vault()
        token = f"{datetime.now(timezone.utc):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"
        workspace.journal.write("claim", Claim(workspace.name, markers.database if is_elsewhere else None), token)


def rival_markers(workspace: Workspace, markers: Markers) -> list[Markers]:
    """Where a process that had not yet seen the deciding claim may hold the lock."""
    databases = {workspace.name.database, workspace.scratch_database, *_claimed_databases(workspace)}
    return [_markers_in(workspace, database) for database in sorted(databases - {markers.database})]


def _claimed_databases(workspace: Workspace) -> list[str]:
    claimed = [it.lock_database for it in workspace.journal.claims() if it.table == workspace.name and it.lock_database]
    existing = workspace.engine.databases() if claimed else []
    return [database for database in claimed if database in existing]


def _markers_in(workspace: Workspace, database: str) -> Markers:
    return Markers(workspace.engine, workspace.name, database)
