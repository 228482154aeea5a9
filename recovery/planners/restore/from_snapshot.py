"""The table as a snapshot has it."""

from dataclasses import replace

from recovery.model.snapshot import Copy, SnapshotRecord, StoredPartition
from recovery.model.timeline import moment_text
from recovery.planners.restore.goal import Goal, Wanted, chosen
from recovery.protocol.workspace import Workspace
from recovery.vault.layout import Vault
from recovery.vault.snapshots import located


def snapshot_goal(workspace: Workspace, record: SnapshotRecord, where: str | None) -> Goal:
    present = workspace.keys() if workspace.found and workspace.found.can_read(record.table) else ()
    stored = {partition.key: partition for partition in record.partitions}
    wanted = {
        key: Wanted(it.files, it.directory, copies_of(workspace.vault, it))
        if (it := stored.get(key))
        else Wanted(None, reason="not in the snapshot")
        for key in chosen(workspace, record.table, sorted({*present, *stored}), where)
    }
    note = f"From the snapshot {record.id}, taken {moment_text(record.taken)}."
    return Goal(record.table, wanted, where is None, record.taken, notes=(note,))


def copies_of(vault: Vault, partition: StoredPartition) -> tuple[Copy, ...]:
    return tuple(replace(copy, stored=tuple(located(vault, it) for it in copy.stored)) for copy in partition.copies)
