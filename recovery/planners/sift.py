"""Gives each row a verdict and tallies them by file, so that only files with both kinds need rewriting."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from recovery.model.errors import Refused
from recovery.model.partitions import Key, canonical, partition_labels
from recovery.model.plan import KeyRule
from recovery.model.table import Column
from recovery.model.types import parse_type
from recovery.planners.selection import users_sql
from recovery.protocol.scanner import Piece, Scanner
from recovery.protocol.workspace import Workspace, progress


@dataclass(frozen=True)
class Sifted:
    verdicts: Callable[[Collection[Piece]], str]  # a SELECT of at least these pieces' rows, whole, with hr__keep
    losers: dict[str, int] = field(default_factory=dict)  # by label
    ties: int = 0
    contested: tuple[Piece, ...] = ()  # those with a row that has a rival


@dataclass(frozen=True)
class _Tally:
    losers: int
    contested: int
    tied: int
    spans: int


class Sieve:
    """Over a table's `pieces`, oldest first, and for an upsert those of a source, whose rows `source_rows` gives."""

    def __init__(
        self, workspace: Workspace, pieces: Sequence[Piece], source: Sequence[Piece] = (), source_rows: str = ""
    ) -> None:
        self.pieces, self.source = list(pieces), list(source)
        self._engine, self._table, self._source_rows = workspace.engine, workspace.table, source_rows
        self._scanner = Scanner(self._engine, self._table)
        self._numbers = {piece.label: number for number, piece in enumerate([*pieces, *source])}

    def keep_all(self) -> Sifted:
        return Sifted(lambda pieces: self._by_condition("false", pieces))

    def by_condition(self, condition: str) -> Sifted:
        progress("Finding the rows")
        with users_sql(f"`rows` ({condition})", f"write a condition on the columns of {self._table.name}"):
            tallies = self._tally(self._by_condition(condition, self.pieces), self.pieces)
        return Sifted(lambda pieces: self._by_condition(condition, pieces), _losers(tallies))

    def by_key(self, rule: KeyRule, ignore: Collection[Column] = ()) -> Sifted:
        """First on the key and `latest_by` alone. Whole rows are read only in partitions where those tie."""
        table, everything = self._table, self.pieces + self.source
        key, latest_by = ([table.column(name) for name in names] for names in (rule.key, rule.latest_by))
        scope = [it for it in table.partition_columns if rule.scope == "partition" and it not in key]
        may_span = len({piece.key for piece in self.pieces}) > 1 and not set(table.partition_columns) <= set(key)

        def verdicts(pieces: Collection[Piece], whole: Collection[Key], exact: bool, watch_spans: bool = False) -> str:
            return self._engine.render(
                "verdicts_by_key",
                table=table,
                rows=self._numbered(pieces, whole, only=key + latest_by),
                key=key,
                scope=scope,
                latest_by=latest_by,
                identity=tuple(column for column in table.all_columns if column not in ignore),
                first_source=len(self.pieces) if self.source else None,
                exact=exact,
                watch_spans=watch_spans,
            )

        progress("Comparing keys" if key else "Comparing rows")
        involved, tied = everything, {piece.key for piece in everything}
        if key:
            tallies = self._tally(verdicts(everything, (), False, may_span and not rule.scope), everything)
            self._refuse_spans(rule, tallies)
            involved = [piece for piece, tally in tallies.items() if tally.contested]
            tied = {piece.key for piece, tally in tallies.items() if tally.tied}
        if tied or not key:
            tallies = self._tally(verdicts(involved, tied, True), involved)
            involved = [piece for piece, tally in tallies.items() if tally.contested]
        # A file of losers decides nothing, so a rewrite needn't read it.
        deciding = [piece for piece in involved if tallies[piece].losers < piece.rows or self._is_new(piece)]
        return Sifted(
            lambda pieces: verdicts({*deciding, *pieces}, tied | {piece.key for piece in pieces}, bool(tied)),
            _losers(tallies),
            sum(tally.tied for tally in tallies.values()),
            tuple(involved),
        )

    def has_repeated_key(self, rule: KeyRule) -> bool:
        """Far cheaper than `by_key`, and wrong only by saying yes."""
        names = [*rule.key, *(it.name for it in self._table.partition_columns if rule.scope == "partition")]
        key = list(dict.fromkeys(map(self._table.column, names)))
        if any(parse_type(column.type).is_collated for column in key):  # a hash tells apart keys that are equal
            return True
        rows = self._numbered(self.pieces + self.source, (), only=key)
        return bool(self._engine.query(self._engine.render("any_repeated_key", rows=rows, key=key)))

    def number(self, piece: Piece) -> int:
        return self._numbers[piece.label]

    def survivors(self, sifted: Sifted, pieces: Collection[Piece], layers: Mapping[Piece, int] | None = None) -> str:
        """With `layers`, each row has its piece's as hr__write."""
        return self._engine.render(
            "survivors",
            table=self._table,
            verdicts=sifted.verdicts(pieces),
            numbers=sorted(map(self.number, pieces)),
            layers=[layers.get(piece, 0) for piece in self.pieces + self.source] if layers else None,
        )

    def _is_new(self, piece: Piece) -> bool:
        return self.number(piece) >= len(self.pieces)

    def _by_condition(self, condition: str, pieces: Collection[Piece]) -> str:
        rows = self._numbered(pieces, {piece.key for piece in pieces}, only=())
        return self._engine.render("verdicts_by_condition", table=self._table, rows=rows, condition=condition)

    def _numbered(self, pieces: Collection[Piece], whole: Collection[Key], only: Collection[Column]) -> str:
        ordered = sorted(pieces, key=lambda piece: self._numbers[piece.label])
        keys = {piece.key for piece in ordered if not self._is_new(piece)}
        # A scan of month=07 gives the rows of month=7 too, so both must be in one scan.
        wide = {canonical(self._table, key) for key in whole}
        in_full = {key for key in keys if canonical(self._table, key) in wide}
        scans = [self._scanner.rows(some, read) for some, read in ((in_full, None), (keys - in_full, only)) if some]
        parts: dict[object, int] = {}
        files = [
            (piece.label, self._numbers[piece.label], parts.setdefault(canonical(self._table, piece.key), len(parts)))
            for piece in ordered
        ]
        scans += [self._source_rows] * bool(self.source)
        return self._engine.render("numbered", table=self._table, scans=scans, files=files)

    def _tally(self, verdicts: str, pieces: Collection[Piece]) -> dict[Piece, _Tally]:
        if not pieces:
            return {}
        numbered = self.pieces + self.source
        rows = self._engine.query(self._engine.render("tally", verdicts=verdicts))
        return {numbered[number]: _Tally(*counts) for number, *counts in rows}

    def _refuse_spans(self, rule: KeyRule, tallies: dict[Piece, _Tally]) -> None:
        if spread := sorted({piece.key for piece, tally in tallies.items() if tally.spans and not self._is_new(piece)}):
            where = partition_labels(self._table, spread)
            raise Refused(
                f"The same ({', '.join(rule.key)}) stands in several partitions of {self._table.name}: {where}.",
                "give --scope partition to keep each key once in each partition, or --scope table for once in all",
            )


def _losers(tallies: dict[Piece, _Tally]) -> dict[str, int]:
    return {piece.label: tally.losers for piece, tally in tallies.items() if tally.losers}
