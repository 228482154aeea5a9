"""`writes`: what each job, of any tool, left in each partition."""

from datetime import datetime, timezone

from recovery.model.commit import ADOPT
from recovery.model.files import total_size
from recovery.model.findings import Write
from recovery.model.partitions import partition_label, partition_values
from recovery.model.writes import writes_of
from recovery.planners.diagnosis.bad_files import count_readable
from recovery.planners.diagnosis.directories import read_layout
from recovery.planners.selection import matching
from recovery.protocol.workspace import Workspace


def list_writes(workspace: Workspace, where: str | None, since: datetime | None) -> list[Write]:
    """By partition, oldest first."""
    table, keys = workspace.table, matching(workspace, workspace.keys(), where)
    workspace.refuse_open_run(set(keys))
    layout = read_layout(workspace, keys)
    groups = [
        write
        for _, state in sorted(layout.states.items())
        for write in writes_of(workspace.traced(state))
        if not since or write.time is None or write.time >= since.timestamp() * 1000
    ]
    countable = {write.key for write in groups} - {*layout.nested, *layout.other_format}
    pieces, unreadable = count_readable(workspace, [layout.states[key] for key in countable])
    rows = {(piece.key, piece.file): piece.rows for piece in pieces}
    commits = [
        commit for commit in workspace.journal.commits() if commit.verb not in ("undo", "restore", "repair", ADOPT)
    ]
    runs = {
        (change.key, file.name): it.run
        for it in commits
        for change in it.changes
        for file in change.added
        if not file.origin
    }
    return [
        Write(
            write.id,
            partition_values(table, write.key),
            partition_label(table, write.key),
            datetime.fromtimestamp(write.time / 1000, timezone.utc) if write.time else None,
            write.files[0].owner,
            tuple(file.name for file in write.files),
            total_size(write.files),
            sum(rows.get((write.key, it), 0) for it in write.files)
            if write.key in countable - set(unreadable)
            else None,
            runs.get((write.key, write.files[0].as_written.name)),
        )
        for write in groups
    ]
