"""Turns verdicts on files into a plan."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from recovery.model.commit import Arrival, Change
from recovery.model.files import DataFile
from recovery.model.partitions import Key, PartitionState
from recovery.model.plan import Plan, Rewrite
from recovery.model.support import refuse_unfaithful_write
from recovery.planners.sift import Sieve, Sifted
from recovery.protocol.scanner import Piece
from recovery.protocol.workspace import Workspace


def rows_by_key(pieces: Iterable[Piece]) -> Counter[Key]:
    rows: Counter[Key] = Counter()
    for piece in pieces:
        rows[piece.key] += piece.rows
    return rows


def plan_from_verdicts(
    workspace: Workspace,
    verb: str,
    states: Mapping[Key, PartitionState],
    counted: Sequence[Piece],
    sieve: Sieve,
    sifted: Sifted,
    reason: Callable[[Key], str],
    repeated: Mapping[Key, Collection[DataFile]] | None = None,
    arrival: Callable[[Piece], Arrival | None] = lambda _: None,
    rewrite_all: bool = False,
) -> Plan:
    """A file of losers is retired, one with none is kept, and the rest are rewritten. `repeated` files go as well."""

    def survivors(piece: Piece) -> int:
        return piece.rows - sifted.losers.get(piece.label, 0)

    everything, repeated = sieve.pieces + sieve.source, repeated or {}
    rewrite_all = rewrite_all and bool(sifted.losers or repeated)
    touched = {piece for piece in everything if rewrite_all or piece.label in sifted.losers}
    rewritten = [piece for piece in everything if piece in touched and survivors(piece)]
    retired = defaultdict(list, {key: list(files) for key, files in repeated.items()})
    for piece in sieve.pieces:
        if piece in touched and piece.file:
            retired[piece.key].append(piece.file)
    arriving: dict[Key, list[Arrival]] = {piece.key: [] for piece in sieve.source if survivors(piece)}
    for piece in sieve.source:
        if piece not in touched and (found := arrival(piece)):
            arriving[piece.key].append(found)

    before, sieved = rows_by_key(counted), rows_by_key(sieve.pieces)
    after = rows_by_key(replace(piece, rows=survivors(piece)) for piece in everything)
    leaving = {(key, file) for key, files in repeated.items() for file in files}
    repeats = rows_by_key(it for it in counted if (it.key, it.file) in leaving)
    changes = tuple(
        Change(
            states[key],
            tuple(retired.get(key, ())),
            tuple(arriving.get(key, ())),
            rows_before=before[key],
            rows_after=before[key] - repeats[key] - sieved[key] + after[key],
            reason=reason(key),
        )
        for key in sorted({*retired, *arriving})
    )
    rewrite = None
    if rewritten:
        refuse_unfaithful_write(workspace.table, workspace.engine.dialect)
        rows = rows_by_key(replace(piece, rows=survivors(piece)) for piece in rewritten)
        rewrite = Rewrite(sieve.survivors(sifted, rewritten), tuple(rows.items()))
    changed = {change.key for change in changes}
    return Plan(
        verb,
        workspace.table,
        changes,
        read=tuple(state for key, state in states.items() if key not in changed),
        rewrite=rewrite,
        dialect=workspace.engine.dialect,
        bytes_to_write=sum((it.file.size or 0) * survivors(it) // it.rows for it in rewritten if it.file),
        ties=sifted.ties,
    )


def all_at_once(workspace: Workspace, plan: Plan, prefer_rename: bool = False) -> Plan:
    """Chooses how readers come to see every partition change in one moment."""
    engine, table = workspace.engine, plan.table
    plan = replace(plan, whole_table=True)
    in_one_step = engine.switches_atomically or len(plan.changes) <= 1
    if not plan.changes or plan.creates_table or (in_one_step and not prefer_rename):
        return plan
    if not table.owns_data and engine.can_twin(table):
        return replace(plan, by_rename=True, notes=(*plan.notes, "Two RENAMEs publish it."))
    why = "RENAME would move this table's data" if table.owns_data else "Its grants can't be copied to a new table"
    how = "all partitions at once" if in_one_step else "each partition at once, but not all in the same moment"
    return replace(plan, notes=(*plan.notes, f"{why}, so SET LOCATION publishes it: {how}."))


def as_rebuild(workspace: Workspace, plan: Plan) -> Plan:
    if not plan.changed:
        return plan
    note = "A backup table will show these partitions as they were."
    plan = replace(plan, only_repeats=False, keeps_backup=True, notes=(*plan.notes, note))
    return all_at_once(workspace, plan, prefer_rename=True)
