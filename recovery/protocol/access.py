"""Who may read a partition's files in the vault, and whether this user may move them."""

from collections.abc import Iterable, Sequence

from recovery.model.commit import Change
from recovery.model.errors import Refused
from recovery.model.files import is_within, split_path
from recovery.model.partitions import Key, PartitionState, directory_under
from recovery.protocol.workspace import Workspace
from recovery.vault.layout import is_stand_in


def make_guarded(workspace: Workspace, root: str, partitions: Iterable[PartitionState]) -> dict[Key, str]:
    """Makes a directory under `root` for each partition. Every level takes the access of that level in the table."""
    home, directories = workspace.home, {}
    models: dict[str, str | None] = {root: home}
    for state in partitions:
        path = directories[state.key] = directory_under(root, workspace.table, state.key)
        model = state.directory if state.location or state.files else home
        while path != root:
            models.setdefault(path, model)
            path, model = split_path(path)[0], split_path(model)[0]
            model = model if is_within(model, home) else home
    if directories:
        workspace.files.make_directories(models)
    return directories


def refuse_read_only(workspace: Workspace, changes: Sequence[Change]) -> None:
    """After the commit a denied move would leave the run open, and stop every later one."""
    homes = {it.before.directory for it in changes if it.arrivals or it.retired}
    sources = {split_path(it.source)[0] for change in changes for it in change.arrivals if not it.copy}
    if denied := workspace.files.read_only(homes | {it for it in sources if not is_stand_in(it)}):
        cause = f"This user may not move files in {min(denied)}. Nothing was changed."
        raise Refused(cause, "ask for write access there, or run it as that directory's owner")
