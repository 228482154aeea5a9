{# For the engine to read, not to run: it fails if the condition names anything but these columns. #}
SELECT 1 AS found FROM (SELECT {{ columns | idents }} FROM {{ table.name | qualified }}) {{ table.name.name | ident }}
WHERE (
{{ condition }}
)
