{# Without EXTERNAL, LIKE makes a managed table, even with a LOCATION. It leaves out the properties. #}
{% set given = properties if properties is defined else dict(table.properties | inherited, **NEVER_OWNING) %}
CREATE EXTERNAL TABLE {{ name | ident }} LIKE {{ table.name | ident }} LOCATION {{ location | literal }}
{%- if given %} TBLPROPERTIES ({{ given | properties }}){% endif %}
