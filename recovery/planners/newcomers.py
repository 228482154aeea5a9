"""Files that come into the table from outside it must be its own."""

from collections.abc import Iterable, Mapping

from recovery.model.partitions import Key, PartitionState
from recovery.protocol.admission import Admission
from recovery.protocol.lenses import lenses_on
from recovery.protocol.workspace import Workspace


def admit_newcomers(
    workspace: Workspace, sources: Mapping[Key, set[str]], familiar: Iterable[PartitionState]
) -> tuple[str, ...]:
    """`sources` are the paths of files that aren't empty. Gives what a plan must say."""
    table, engine = workspace.table, workspace.engine
    if table.format != "text" or not engine.opens_files:
        own = [f"{it.directory}/{file.name}" for it in familiar for file in it.files if file.size != 0]
        return workspace.admission.admit_newcomers(sorted(path for some in sources.values() for path in some), own)
    with lenses_on(workspace, sources) as lenses:
        for lens in lenses:
            Admission(engine, lens.table).admit_new_lines(lens.pieces)
    return ()
