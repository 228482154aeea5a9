"""Plans that take rows out by what they hold: repeated writes, repeated keys, identical rows, or a condition."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from recovery.model.errors import BadInput
from recovery.model.files import split_path
from recovery.model.partitions import Key
from recovery.model.plan import KeyRule, Plan
from recovery.planners.changes import plan_from_verdicts
from recovery.planners.repeats import count_for_repeats, find_repeats, may_repeat
from recovery.planners.selection import selected
from recovery.planners.sift import Sieve, Sifted
from recovery.protocol.scanner import Piece, Scanner
from recovery.protocol.workspace import Workspace, progress


def plan_dedupe(
    workspace: Workspace, verb: str, where: str | None, rule: KeyRule, distinct: bool, ignore: Sequence[str]
) -> Plan:
    table, scanner = workspace.table, Scanner(workspace.engine, workspace.table)
    ignored = [table.column(name) for name in ignore]
    if set(ignored) & set(table.partition_columns) or (ignored and set(table.columns) <= set(ignored)):
        raise BadInput("`ignore` names a partition column, or every column.", "name only load-time columns")
    states = selected(workspace, where)
    by_rows, rebuild = bool(rule.key or distinct), verb == "rebuild"
    progress("Counting rows")
    suspects = states.values() if by_rows or rebuild else may_repeat(states.values())
    counted = count_for_repeats(workspace, suspects, ignored)
    repeats = find_repeats(workspace, states.values(), counted, ignored)
    repeated = repeats.files()
    leaving = {(key, file.name) for key, files in repeated.items() for file in files}
    gone = [piece for piece in counted if piece.file and (piece.key, piece.file.name) in leaving]
    sieve = Sieve(workspace, [piece for piece in counted if piece.file and (piece.key, piece.file.name) not in leaving])
    # After a plain replay nothing else is wrong, and a cheap query shows it.
    is_clean = not by_rows or not sieve.pieces or (rule.key and repeated and not sieve.has_repeated_key(rule))
    sifted = sieve.keep_all() if is_clean else sieve.by_key(rule, ignored)
    unchecked = workspace.admission.admit_rows(sifted.contested)

    def reason(key: Key) -> str:
        others = "duplicate keys" if rule.key else "identical rows"
        return repeats.reason(key) if key in repeated else others if key in with_losers else "healthy"

    with_losers = {piece.key for piece in sieve.pieces if piece.label in sifted.losers}
    plan = plan_from_verdicts(workspace, verb, states, counted, sieve, sifted, reason, repeated, rewrite_all=rebuild)
    across = (
        bool(rule.key)
        and rule.scope != "partition"
        and not set(table.partition_columns) <= {*map(table.column, rule.key)}
    )
    witnesses: dict[Key, set[str]] = defaultdict(set)
    for write in repeats.originals:
        witnesses[write.key].update(file.name for file in write.files)
    for piece in sifted.contested:
        witnesses[piece.key].add(split_path(piece.path)[1])
    return replace(
        plan,
        changes=tuple(replace(it, relies_on=tuple(sorted(witnesses[it.key]))) for it in plan.changes),
        notes=tuple(dict.fromkeys((*plan.notes, *unchecked, *repeats.notes))),
        read=plan.read if across else (),
        only_repeats=not sifted.losers,
        keyed=bool(rule.key),
        spans_table=across and where is None,
        sample=scanner.rows_of(gone[:1]) if gone else _losers(workspace, sieve, sifted),
    )


def plan_remove_rows(workspace: Workspace, verb: str, where: str | None, condition: str) -> Plan:
    if not condition.strip():
        raise BadInput("`rows` is empty.", "give a condition such as amount < 0")
    states = selected(workspace, where)
    progress("Counting rows")
    sieve = Sieve(workspace, Scanner(workspace.engine, workspace.table).count(states.values()))
    sifted = sieve.by_condition(condition)
    matched = {piece.key for piece in sieve.pieces if piece.label in sifted.losers}

    def reason(key: Key) -> str:
        return "rows to remove" if key in matched else "healthy"

    plan = plan_from_verdicts(
        workspace, verb, states, sieve.pieces, sieve, sifted, reason, rewrite_all=verb == "rebuild"
    )
    return replace(plan, read=(), sample=_losers(workspace, sieve, sifted))


def _losers(workspace: Workspace, sieve: Sieve, sifted: Sifted) -> str | None:
    def worst(piece: Piece) -> float:
        return sifted.losers[piece.label] / piece.rows

    piece = max((piece for piece in sieve.pieces if piece.label in sifted.losers), key=worst, default=None)
    if not piece:
        return None
    if worst(piece) == 1:
        return Scanner(workspace.engine, workspace.table).rows_of([piece])
    return workspace.engine.render("losers", verdicts=sifted.verdicts([piece]), number=sieve.number(piece))
