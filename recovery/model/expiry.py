"""What an expiry deletes, and what is lost with it."""

from dataclasses import dataclass
from datetime import datetime

from recovery.model.preview import counted, size_text
from recovery.model.table import TableName
from recovery.model.timeline import moment_text

_MOST_NAMED = 20


@dataclass(frozen=True)
class Disposal:
    """The same shape tells what would go and, after `apply`, what went."""

    table: TableName
    cutoff: datetime
    all_snapshots: bool = False
    runs: tuple[str, ...] = ()  # they can no longer be undone
    snapshots: tuple[str, ...] = ()
    tables: tuple[TableName, ...] = ()  # backup and scratch tables to drop
    files: tuple[tuple[str, int], ...] = ()  # path and size
    directories: tuple[str, ...] = ()  # removed if that leaves them empty
    documents: tuple[str, ...] = ()  # records and notes that stay, but lose the values that they quote
    drops_marker: bool = False  # the table is gone, and its vault has nothing left to give
    notes: tuple[str, ...] = ()

    @property
    def changed(self) -> bool:
        return bool(self.runs or self.snapshots or self.tables or self.files or self.documents or self.drops_marker)

    @property
    def bytes(self) -> int:
        """At most this much is freed: a hard link frees nothing while another link to its file remains."""
        return sum(size for _, size in self.files)


def disposal_preview(disposal: Disposal) -> str:
    title, age = f"expire {disposal.table}", f"older than {moment_text(disposal.cutoff)}"
    if not disposal.changed:
        return "\n".join([f"{title}: nothing to delete that is {age}.", *disposal.notes])
    lines = [f"{title}: {files_text(disposal)} to delete for good, all {age}"]
    for heading, names in (
        ("Runs that can no longer be undone", disposal.runs),
        ("Snapshots that go", disposal.snapshots),
        ("Tables to drop", disposal.tables),
    ):
        lines += [f"{heading}:", *(f"  {name}" for name in names[-_MOST_NAMED:])] * bool(names)
        lines += [f"  and {len(names) - _MOST_NAMED:,} more, which --json lists"] * (len(names) > _MOST_NAMED)
    if disposal.documents:
        lines.append(f"Conditions and queries are erased from {counted(len(disposal.documents), 'record')}.")
    if disposal.drops_marker:
        lines.append("The table is gone and nothing is left to restore, so its marker in the metastore goes too.")
    return "\n".join([*lines, *disposal.notes])


def files_text(disposal: Disposal) -> str:
    return f"{counted(len(disposal.files), 'file')} ({size_text(disposal.bytes)})"
