"""A load from end to end. Its source is staged with no lock held, and planned on from there under the lock."""

from dataclasses import replace
from typing import Any

from recovery.model.commands import command
from recovery.model.errors import Refused, Stale
from recovery.model.partitions import partition_labels
from recovery.model.plan import Load, Plan
from recovery.model.run import Run
from recovery.model.support import refuse_unfaithful_write
from recovery.planners.append import plan_append
from recovery.planners.audits import audit
from recovery.planners.conform import Conformed
from recovery.planners.incoming import Incoming, staged, survey
from recovery.planners.interference import refuse_interference
from recovery.planners.new_table import NewTable, define_table
from recovery.planners.replace import plan_replace, with_estimate
from recovery.planners.selection import matching, users_sql
from recovery.planners.upsert import plan_upsert
from recovery.protocol.attempt import Attempt, resume
from recovery.protocol.recheck import recheck
from recovery.protocol.workspace import Workspace

_MOST_PLANS = 4  # for one load, while other tools keep changing what it read
_CHECK_SOURCE = ("The source", "correct it; it must be a SELECT or a DataFrame")


def conformed(workspace: Workspace, source: Any, create: NewTable | None = None) -> Conformed:
    with users_sql(*_CHECK_SOURCE):
        relation = workspace.engine.bind(source)
    if create and not workspace.found:
        workspace.future = define_table(workspace.name, relation.columns, create)
    refuse_unfaithful_write(workspace.table, workspace.engine.dialect)
    return Conformed(workspace, relation)


def preview_load(workspace: Workspace, load: Load, source: Any, create: NewTable | None) -> Plan:
    rows = conformed(workspace, source, create)
    head = workspace.journal.head
    with users_sql(*_CHECK_SOURCE):
        incoming = survey(workspace, rows)
    _vet(workspace, load, incoming)
    plan = _plan(workspace, load, incoming)
    changed = {change.key for change in plan.changes}
    plan = with_estimate(plan, sum(piece.rows for piece in incoming.pieces if piece.key in changed))
    text = source if isinstance(source, str) else None
    return replace(plan, load=load, source=text, source_content=incoming.content, head=head)


def run_load(
    workspace: Workspace,
    load: Load,
    source: Any,
    create: NewTable | None = None,
    previewed: Plan | None = None,
    exactly: bool = False,
) -> Run:
    """With `exactly`, the table and the source must be as `previewed`."""
    if previewed and previewed.creates_table and not workspace.found:
        workspace.future = previewed.table
    # First, since the source may read the table, and a half-done RENAME leaves no table to describe.
    if (workspace.found or workspace.markers.newest()) and workspace.journal.open_commit():
        resume(workspace)
    rows = conformed(workspace, source, create)
    with Attempt(workspace, load.verb) as attempt:
        if previewed and not previewed.changed:
            return attempt.unchanged()
        head = previewed.head if previewed else workspace.journal.head
        known = {state.key: state for state in previewed.states} if previewed else None
        matching(workspace, [], load.where)  # a wrong `where` is told before the costly part
        with users_sql(*_CHECK_SOURCE):
            stage = attempt.stage(rows.rows, rows.refuse_cast)
        incoming = staged(workspace, stage, attempt.tag)
        attempt.checks += _vet(workspace, load, incoming)
        if exactly and previewed and incoming.content != previewed.source_content:
            raise Stale("The source no longer gives the rows that were previewed.", "nothing was changed; plan again")
        with attempt.locked():
            if previewed and (exactly or load.verb in ("reingest", "rebuild")):
                recheck(workspace, previewed)
            if workspace.table.shape != stage.table.shape:
                raise Stale(f"The columns of {workspace.name} changed during the load.", "run it again")
            for tries_left in reversed(range(_MOST_PLANS)):
                plan = _plan(workspace, load, incoming)
                if load.mode in ("overwrite", "full_refresh"):
                    refuse_interference(workspace, plan, attempt.started, head, known, rows.reads_table)
                try:
                    return attempt.publish(attempt.rewrite(plan))
                except Stale:
                    if not tries_left or exactly or attempt.committed or load.mode not in ("append", "upsert"):
                        raise
                    workspace.describe()
    raise AssertionError


def _vet(workspace: Workspace, load: Load, incoming: Incoming) -> list[str]:
    keys = sorted(incoming.by_key())
    if outside := sorted(set(keys) - set(matching(workspace, keys, load.where))):
        cause = f"The source has rows outside `where` ({load.where}), in {partition_labels(workspace.table, outside)}."
        raise Refused(cause, "filter the source, or widen --where")
    return audit(workspace, load.audits, incoming.rows, incoming.content.rows)


def _plan(workspace: Workspace, load: Load, incoming: Incoming) -> Plan:
    keys = workspace.keys()
    incoming = incoming.spelled_as(workspace.table, keys)
    if load.mode == "append":
        plan = plan_append(workspace, load, incoming)
    else:
        planner = plan_upsert if load.mode == "upsert" else plan_replace
        plan = planner(workspace, load, incoming, matching(workspace, keys, load.where) if keys else [])
    # An overwrite may retire files that no partition claims, but a load must never publish them unasked.
    if unclaimed := [
        it.key for it in plan.changes if not it.before.location and (it.kept or (it.retired and not workspace.found))
    ]:
        cause = f"The directory of {partition_labels(plan.table, unclaimed)} holds files, but isn't registered."
        raise Refused(cause, f"register it with {command('repair', workspace.name)} --where …, or move them away")
    return replace(plan, creates_table=not workspace.found, dialect=workspace.engine.dialect)
