"""What only the command takes. The options of repairs and loads are in operations/options.py."""

from typing import Annotated

from typer import Argument, Option

from recovery.operations import options

Table = Annotated[str, Argument(metavar="TABLE", help="The table, as database.table.", show_default=False)]
SOURCE = Option("--source", metavar="SOURCE", help=options.SOURCE.help, show_default=False)

Apply = Annotated[bool, Option("--apply", help="Make the change. Without it, only the plan is printed.")]
Save = Annotated[str | None, Option(metavar="FILE", help="Write the plan to a file, for the apply command.")]
Hql = Annotated[bool, Option("--hql", help="Also print the statements that would run.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

WarehousePlace = Annotated[
    str | None,
    Option(
        "--warehouse",
        metavar="PLACE",
        help="A directory, spark for the cluster's own configuration, or a hive:// or jdbc:hive2:// URL. "
        "Default: the settings file's, else $HIVE_RECOVERY_WAREHOUSE.",
    ),
]
SettingsFile = Annotated[
    str | None, Option("--settings", metavar="FILE", help="A settings file. Default: $HIVE_RECOVERY_SETTINGS.")
]
Conf = Annotated[list[str] | None, Option("--conf", metavar="KEY=VALUE", help="A Spark setting. Can be repeated.")]
Vault = Annotated[
    str | None, Option("--vault", metavar="DIRECTORY", help="Where vaults are, when the metastore doesn't say.")
]
Verbose = Annotated[bool, Option("--verbose", help="Show Spark's log, and the traceback of a failure.")]
