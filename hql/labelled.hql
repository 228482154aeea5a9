{# Rows that are in no file yet, labelled by their partition as if it were their file. #}
SELECT {{ table.all_columns | idents }}, hr__changed, concat_ws('/', 'source'
{%- for column in table.partition_columns %}, coalesce(hex(CAST({{ column | ident }} AS string)), {{ NULL_VALUE | literal }}){% endfor %}) AS hr__file
FROM (
{{ rows }}
) hr__r
