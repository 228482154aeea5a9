"""Who may read a partition's files in the vault, and whether this user may move them."""

from collections.abc import Mapping, Sequence

from recovery.model.commit import Change
from recovery.model.errors import Refused
from recovery.model.files import is_within, split_path
from recovery.model.partitions import Key, directory_under
from recovery.protocol.workspace import Workspace
from recovery.vault.layout import is_stand_in, keeps_access


def remembered(change: Change) -> str | None:
    """A directory of the vault that has the access which the partition had when its arriving files left it."""
    return next((split_path(it.source)[0] for it in change.arrivals if keeps_access(it.source)), None)


def model_of(change: Change, home: str) -> str:
    """The directory that has the partition's access. One with no files may have lost its own."""
    own = change.before.directory
    return own if change.before.files else remembered(change) or (own if change.before.location else home)


def by_level(models: Mapping[str, str], root: str, home: str) -> dict[str, str]:
    """Adds the directories between `root` and each partition's. One such as region=eu follows its namesake."""
    levels = dict(models)
    for path, model in models.items():
        while is_within(split_path(path := split_path(path)[0])[0], root):
            above = split_path(model)[0]
            model = levels.setdefault(path, above if split_path(above)[1] == split_path(path)[1] else home)
    return levels


def make_guarded(workspace: Workspace, root: str, models: Mapping[Key, str]) -> dict[Key, str]:
    """Makes a directory under `root` for each partition, with the access of its model."""
    directories = {key: directory_under(root, workspace.table, key) for key in models}
    if models:
        levels = by_level({directories[key]: model for key, model in models.items()}, root, workspace.home)
        workspace.files.make_directories({root: workspace.home, **levels})
    return directories


def refuse_read_only(workspace: Workspace, run_id: str, changes: Sequence[Change]) -> None:
    """After the commit a denied move would leave the run open, and stop every later one."""
    homes = {it.before.directory for it in changes if it.arrivals or it.retired}
    sources = {split_path(it.source)[0] for change in changes for it in change.arrivals if not it.copy}
    others = {it for it in sources if not is_stand_in(it) and not is_within(it, workspace.vault.run(run_id))}
    if denied := workspace.files.read_only(homes | others):
        cause = f"This user may not move files in {min(denied)}. Nothing was changed."
        raise Refused(cause, "ask for write access there, or run it as that directory's owner")
