"""Whole runs: applying a plan, finishing an interrupted run, and taking other jobs' late files home."""

import logging
from dataclasses import replace

from recovery.model.commands import command
from recovery.model.commit import ADOPT, Change
from recovery.model.partitions import partition_labels
from recovery.model.plan import Plan
from recovery.model.run import Run
from recovery.protocol.attempt import Attempt, own_log
from recovery.protocol.late import late_changes
from recovery.protocol.recheck import recheck
from recovery.protocol.workspace import Workspace

_RUNS_TO_DRAIN = 5  # a slow job's files are in a recent stand-in; `check` and `repair` look in all of them


def apply(workspace: Workspace, plan: Plan) -> Run:
    if plan.changed and plan.verb != "repair":  # a repair's own plan holds them
        adopt_late_files(workspace)
    with Attempt(workspace, plan.verb) as attempt:
        if not plan.changed:
            return attempt.unchanged()
        if plan.rewrite:
            recheck(workspace, plan)  # before the costly part; the one that counts comes under the lock
        if plan.access_like:
            workspace.files.make_directories({plan.table.location: plan.access_like})
        staged = attempt.rewrite(plan)
        with attempt.locked():
            return attempt.publish(staged)


def resume(workspace: Workspace) -> Run:
    with Attempt(workspace, "resume") as attempt, attempt.locked():
        resumed = attempt.resumed
    adoption = adopt_late_files(workspace, of_every_run=True)
    return resumed or adoption or attempt.unchanged()


def adopt_late_files(workspace: Workspace, of_every_run: bool = False) -> Run | None:
    """A run of its own, which only adds. Where a late job meant to overwrite, `repair` previews what would go."""

    def found() -> list[Change]:
        journal = workspace.journal
        return late_changes(workspace, journal.commits() if of_every_run else journal.recent_commits(_RUNS_TO_DRAIN))

    late = found() if workspace.found else []
    if overwritten := [change.key for change in late if change.retired]:
        logging.getLogger("recovery").warning(
            "Another job overwrote %s of %s in a run's stand-in, where no query sees it. To preview its write: %s",
            partition_labels(workspace.table, overwritten),
            workspace.name,
            command("repair", workspace.name),
        )
    if len(overwritten) == len(late):
        return None
    with own_log(workspace.engine), Attempt(workspace, ADOPT) as attempt, attempt.locked():
        additions = tuple(change for change in found() if not change.retired)
        run = attempt.publish(Plan(ADOPT, replace(workspace.table, location=workspace.home), additions))
    workspace.describe()
    return run if run.changed else None
