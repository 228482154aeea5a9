ALTER TABLE {{ table.name | ident }} ALTER COLUMN {{ column | ident }} {{ "SET DEFAULT " ~ column.default if column.default else "DROP DEFAULT" }}
