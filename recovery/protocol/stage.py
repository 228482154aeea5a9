"""Writes rows into a scratch table in the vault, and proves that they read back."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from recovery.engines.contracts import Engine
from recovery.engines.hql import NEVER_OWNING, inherited
from recovery.model.commit import Arrival
from recovery.model.errors import EngineFailure, Refused
from recovery.model.files import split_path
from recovery.model.fingerprint import Fingerprint
from recovery.model.partitions import PartitionState, key_of_directory
from recovery.model.table import Column, Table, TableName
from recovery.protocol.admission import admit_writing
from recovery.protocol.duties import adopted_name
from recovery.protocol.scanner import Piece, Scanner
from recovery.protocol.workspace import Workspace, progress
from recovery.vault.layout import tag_of


@dataclass(frozen=True)
class Stage:
    table: Table
    pieces: list[Piece]  # its files that have rows, each with its fingerprint

    @property
    def content(self) -> Fingerprint:
        return Fingerprint.sum(piece.content or Fingerprint() for piece in self.pieces)


def stage_table(workspace: Workspace, run_id: str, number: int, extra_partitions: tuple[Column, ...] = ()) -> Table:
    name = TableName(workspace.scratch_database, f"hr_stage_{tag_of(run_id)}_{number}")
    table, location = workspace.table, workspace.vault.area(run_id, f"stage-{number}")
    table = replace(table, partition_columns=table.partition_columns + extra_partitions)
    return replace(table, name=name, location=location, kind="external", properties=inherited(table.properties))


def is_like_table(workspace: Workspace, scratch: Table) -> bool:
    return workspace.found is not None and workspace.found.partition_columns == scratch.partition_columns


def create_scratch(workspace: Workspace, scratch: Table) -> None:
    engine = workspace.engine
    if is_like_table(workspace, scratch):
        engine.create_like(scratch.name, workspace.table, scratch.location)
    else:
        engine.create_table(replace(scratch, properties=scratch.properties | NEVER_OWNING))
    made = engine.describe(scratch.name)
    if not made or made.owns_data or not made.location.endswith("/".join(scratch.location.split("/")[-2:])):
        cause = f"The metastore did not make {scratch.name} an external table at {scratch.location}."
        raise Refused(cause, "set `scratch_database` to one that allows external tables")


def write_stage(
    workspace: Workspace, stage: Table, select: str, tag: str, refuse_cast: Callable[[int], None] | None = None
) -> Stage:
    """With `refuse_cast`, `select` is a user's source: it runs once, and has hr__changed."""
    engine, scanner = workspace.engine, Scanner(workspace.engine, stage, quick=not refuse_cast)
    admit_writing(stage if not workspace.found else workspace.found, engine.dialect)
    progress("Writing new files")
    create_scratch(workspace, stage)
    measures = scanner.measures(casts=bool(refuse_cast))
    rows, *sums = engine.write(stage, scanner.hashed(select), measures, tag, repeatable=not refuse_cast)
    if refuse_cast and (column := sums.pop()) is not None:
        refuse_cast(column)
    progress("Reading them back")
    written, meant = Stage(stage, _read_back(engine, scanner)), Fingerprint.from_sums(rows, sums)
    if written.content != meant:
        cause = f"The new files don't read back as written: {meant.rows:,} rows went in, and {written.content.rows:,}"
        cause += f"{' other ones' * (written.content.rows == meant.rows)} came out. {workspace.name} is unchanged."
        if stage.format == "text":
            raise Refused(cause, "take line breaks, the delimiter and the NULL marker out of the values")
        raise EngineFailure(cause, "run it again; if it persists, look for values that the table's format can't hold")
    return written


def arrival_of(piece: Piece, tag: str) -> Arrival:
    assert piece.file
    return Arrival(piece.path, replace(piece.file, name=adopted_name(piece.file, tag)))


def _read_back(engine: Engine, scanner: Scanner) -> list[Piece]:
    found = scanner.fingerprints(scanner.rows())
    states = []
    for directory, listing in engine.files.list({split_path(scanner.path_of(label))[0] for label in found}).items():
        key = key_of_directory(scanner.table, directory)
        states.append(PartitionState(key, directory, listing.files if listing else (), directory))
    return scanner.pieces(states, found)
