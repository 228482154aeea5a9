"""The `report` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from recovery.cli.common import Invocation
from recovery.cli.declaring import command
from recovery.cli.printing import write_file
from recovery.model.errors import BadInput


@command
def report(
    cli: Invocation,
    subject: Annotated[
        str, typer.Argument(metavar="ID|TABLE", help="The id of a runbook's run or of one run, or a table.")
    ],
    since: Annotated[str | None, typer.Option(metavar="TIME|RUN", help="The first of the table's runs.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME|RUN", help="The last of the table's runs.")] = None,
    detected: Annotated[str | None, typer.Option(metavar="TIME", help="When the incident was noticed.")] = None,
    values: Annotated[bool, typer.Option("--values", help="Show the values in queries and parameters.")] = False,
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .md or .html file to write. Repeat it for both."),
    ] = None,
) -> None:
    """Write an incident report. Without --output, print it as Markdown."""
    from recovery.operations.reports import as_html, as_markdown, incident_of

    formats = {".md": as_markdown, ".html": as_html}
    for path in output or ():
        if path.suffix.lower() not in formats:
            raise BadInput(f"The name {path} doesn't tell the format.", "end it in .md or .html")
    incident = incident_of(cli.warehouse, subject, since=since, until=until, detected=detected, values=values)
    incident = replace(incident, undo=tuple(map(cli.connected, incident.undo)))
    for path in output or ():
        write_file(path, formats[path.suffix.lower()](incident))
    cli.show(incident, "\n".join(f"Wrote {path}" for path in output) if output else as_markdown(incident).rstrip())
