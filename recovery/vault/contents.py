"""What the vault holds now, and the history that its records tell."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from recovery.engines.contracts import Files
from recovery.model.commit import Closing, Commit, Details
from recovery.model.errors import EngineFailure, Refused
from recovery.model.files import DataFile, is_hidden, total_size
from recovery.model.partitions import Key
from recovery.model.run import PartitionOutcome, Run, Status
from recovery.model.table import TableName
from recovery.vault.documents import read_each
from recovery.vault.journal import Journal
from recovery.vault.layout import DETAILS, Vault
from recovery.vault.markers import Marker
from recovery.vault.nested import list_with


def walk(files: Files, roots: Iterable[str], into_hidden: bool = True) -> dict[str, DataFile]:
    """Every visible file under `roots`, by path."""
    found: dict[str, DataFile] = {}
    level = list(roots)
    while level:
        listings = {directory: listing for directory, listing in files.list(level).items() if listing}
        found.update({f"{directory}/{file.name}": file for directory, it in listings.items() for file in it.files})
        level = [
            f"{directory}/{name}"
            for directory, it in listings.items()
            for name in it.directories
            if into_hidden or not is_hidden(name)
        ]
    return found


def retired_files(
    files: Files, vault: Vault, commits: Sequence[Commit], keys: Collection[Key], expired: Collection[str]
) -> dict[Key, list[tuple[str, DataFile]]]:
    """Where the files that these runs retired are now, newest run first. An undo and a redo move a file on."""
    places = [
        (change, vault.retired(commit.run, commit.table, change.key))
        for commit in reversed(commits)
        for change in commit.changes
        if change.key in keys and change.retired and commit.run not in expired
    ]
    listings = list_with(files, {at for _, at in places}, (it for change, _ in places for it in change.retired))
    held: dict[Key, list[tuple[str, DataFile]]] = {}
    for change, directory in places:
        names = {file.name for file in listing.files} if (listing := listings[directory]) else set()
        held.setdefault(change.key, []).extend(
            (f"{directory}/{it.name}", it) for it in change.retired if it.name in names
        )
    return held


def in_effect(commits: Sequence[Commit], closings: Mapping[str, Closing]) -> dict[str, set[Key]]:
    """For each run, the partitions where no later undo, itself still in effect, has taken it back."""
    effective = {commit.run: {change.key for change in commit.changes} for commit in commits}
    for run in effective.keys() & closings.keys():
        effective[run] -= set(closings[run].superseded)
    for commit in reversed(commits):
        if commit.undoes in effective:
            effective[commit.undoes] -= effective[commit.run]
    return effective


def history(files: Files, vault: Vault, journal: Journal) -> list[Run]:
    commits = journal.commits()
    closings, expired = journal.closings(commits), journal.expired()
    details = _details(files, vault, [closing for closing in closings.values() if closing.run not in expired])
    effective, taken_back = in_effect(commits, closings), {commit.undoes for commit in commits}
    retired = {c.run: [vault.retired(c.run, c.table, it.key) for it in c.changes if it.retired] for c in commits}
    listings = files.list([directory for run, some in retired.items() if run not in expired for directory in some])
    return [
        describe_run(
            commit,
            closings.get(commit.run),
            vault_bytes=sum(total_size(it.files) for path in retired[commit.run] if (it := listings.get(path))),
            undone=commit.run in taken_back and not effective[commit.run],
            expired=commit.run in expired,
            details=details.get(commit.run),
        )
        for commit in commits
    ]


def _details(files: Files, vault: Vault, closings: Sequence[Closing]) -> dict[str, Details]:
    """By run. They are as private as the partitions that their run changed, so this user may not be shown them all."""
    areas = {it.run: vault.area(it.run, it.details) for it in closings if it.details}
    try:
        found = read_each(files, [f"{area}/{DETAILS}" for area in areas.values()], Details)
    except (EngineFailure, Refused):
        closed = set(files.read_only(set(areas.values())))
        found = read_each(files, [f"{area}/{DETAILS}" for area in areas.values() if area not in closed], Details)
    return {run: found[f"{area}/{DETAILS}"] for run, area in areas.items() if f"{area}/{DETAILS}" in found}


def status(files: Files, name: TableName, vault: Vault, journal: Journal, marker: Marker | None) -> Status:
    commit, held = journal.open_commit(), walk(files, [vault.runs, vault.snapshots])
    owner = marker["owner"] if marker and marker.held else None
    open_run = describe_run(commit, None) if commit else None
    return Status(str(name), vault.root, owner, open_run, journal.count(), len(held), total_size(list(held.values())))


def describe_run(
    commit: Commit,
    closing: Closing | None,
    vault_bytes: int | None = None,
    undone: bool = False,
    expired: bool = False,
    details: Details | None = None,
) -> Run:
    superseded = set(closing.superseded if closing else ())
    outcomes = tuple(PartitionOutcome.of(commit.table, it, it.key in superseded) for it in commit.changes)
    ended = "undone" if undone else "expired" if expired else "superseded" if superseded else "done"
    return Run(
        commit.run,
        str(commit.table.name),
        commit.verb,
        changed=True,
        started=commit.started,
        finished=closing.finished if closing else None,
        state=ended if closing else "open",  # type: ignore[arg-type]
        user=commit.user,
        partitions=outcomes,
        vault_bytes=sum(total_size(it.retired) for it in commit.changes) if vault_bytes is None else vault_bytes,
        backup=str(commit.backup) if commit.backup else None,
        batch_id=commit.batch.id if commit.batch else None,
        undoes=commit.undoes,
        checks=details.checks if details else commit.checks,
        hql=details.hql if details else closing.hql if closing else (),
        labels=commit.labels,
    )
