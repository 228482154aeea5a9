"""Turns verdicts on files into a plan."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from recovery.model.commit import Arrival, Change
from recovery.model.files import DataFile
from recovery.model.partitions import Key, PartitionState, canonical, partition_labels
from recovery.model.plan import Plan, Portion, Rewrite
from recovery.model.table import Table
from recovery.model.writes import writes_of
from recovery.planners.sift import Sieve, Sifted
from recovery.protocol.admission import admit_writing
from recovery.protocol.scanner import Piece, oldest_first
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
    rewrite, notes = None, tuple[str, ...]()
    if rewritten:
        admit_writing(workspace.table, workspace.engine.dialect)
        if old := [piece for piece in sieve.pieces if piece in touched and survivors(piece)]:
            notes = workspace.admission.admit_rows(old, sieve.survivors(sifted, old))
        portions = _portions(
            workspace.table, states, old, [it for it in sieve.source if it in touched and survivors(it)]
        )
        layers = {piece: portion.layer for portion, pieces in portions.items() for piece in pieces}
        rows = rows_by_key(replace(piece, rows=survivors(piece)) for piece in rewritten)
        select = sieve.survivors(sifted, rewritten, layers if any(layers.values()) else None)
        rewrite = Rewrite(select, tuple(rows.items()), tuple(portions))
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
        notes=notes,
    )


def _portions(
    table: Table, states: Mapping[Key, PartitionState], old: Sequence[Piece], new: Sequence[Piece]
) -> dict[Portion, list[Piece]]:
    """One for each write that the `old` pieces are of, and in each partition one for the source's."""
    of_file = {(piece.key, piece.file): piece for piece in old}
    of_source: dict[Key, list[Piece]] = defaultdict(list)
    for piece in new:
        of_source[piece.key].append(piece)
    writes = [write for key in sorted({piece.key for piece in old}) for write in writes_of(states[key])]
    of_writes = [[of_file[it.key, file] for file in it.files if (it.key, file) in of_file] for it in writes]
    taken: Counter[object] = Counter()
    portions = {}
    for groups, are_old in ((of_writes, True), (list(of_source.values()), False)):
        for pieces in filter(None, groups):
            last = oldest_first(pieces)[-1]
            paths = tuple(piece.path for piece in pieces if are_old)
            portions[Portion(last.key, taken[canonical(table, last.key)], last.file, paths)] = pieces
            taken[canonical(table, last.key)] += 1
    return portions


def all_at_once(workspace: Workspace, plan: Plan, prefer_rename: bool = False) -> Plan:
    """Chooses how readers come to see every partition change in one moment."""
    engine, table = workspace.engine, plan.table
    plan = replace(plan, whole_table=True)
    in_one_step = engine.switches_atomically or len(plan.changes) <= 1
    if not plan.changes or plan.creates_table or (in_one_step and not prefer_rename):
        return plan
    if table.owns_data:
        why = "RENAME would move this table's data"
    elif not engine.can_twin(table):
        why = "Its grants can't be copied to a new table"
    elif not engine.copies_partitions_whole and (odd := workspace.admission.read_their_own_way()):
        why = f"A new table would lose the format that {partition_labels(table, odd)} has of its own"
    else:
        return replace(plan, by_rename=True, notes=(*plan.notes, "Two RENAMEs publish it."))
    how = "all partitions at once" if in_one_step else "each partition at once, but not all in the same moment"
    return replace(plan, notes=(*plan.notes, f"{why}, so SET LOCATION publishes it: {how}."))


def as_rebuild(workspace: Workspace, plan: Plan) -> Plan:
    if not plan.changed:
        return plan
    note = "A backup table will show these partitions as they were."
    plan = replace(plan, only_repeats=False, keeps_backup=True, notes=(*plan.notes, note))
    return all_at_once(workspace, plan, prefer_rename=True)
