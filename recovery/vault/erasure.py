"""The documents that outlive an expiry, yet can quote a row's values, and what each is revised to."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import Any

from recovery.engines.contracts import Files
from recovery.model.codec import from_plain
from recovery.model.commit import Closing, Commit
from recovery.model.snapshot import SnapshotRecord
from recovery.vault.documents import read_each
from recovery.vault.journal import Journal
from recovery.vault.layout import Vault
from recovery.vault.notes import RUNBOOK, directories_of_notes


def revisions(
    files: Files, vault: Vault, journal: Journal, expired: Collection[str], cutoff: datetime
) -> dict[str, object]:
    """By directory. Only records of format 1 need one: they hold the HQL, audits' conditions and tables' secrets."""
    found: dict[str, object] = {}
    for directory, closing in journal.as_stored("closing", Closing).items():
        if closing.run in expired and closing.hql:
            found[directory] = replace(closing, hql=())
    for directory, commit in journal.as_stored("commit", Commit).items():
        if commit.run in expired and commit != commit.for_the_record():
            found[directory] = commit.for_the_record()
    for directory, snapshot in journal.as_stored("snapshot", SnapshotRecord).items():
        if snapshot.id in expired and snapshot.table != snapshot.table.for_the_record():
            found[directory] = replace(snapshot, table=snapshot.table.for_the_record())
    for directory, note in read_each(files, directories_of_notes(files, vault, RUNBOOK), dict[str, Any]).items():
        part = "start" if "start" in note else "step"
        if (
            from_plain(note[part]["started"], datetime) <= cutoff
            and (bare := _without_values(note[part])) != note[part]
        ):
            found[directory] = {**note, part: bare}
    return found


def _without_values(facts: dict[str, Any]) -> dict[str, Any]:
    """A runbook's parameters, an assertion's query and an error can each hold one."""
    kept = {name: value for name, value in facts.items() if name not in ("values", "query")}
    return kept | {"summary": "The error has expired."} if facts.get("state") == "failed" else kept
