{% import "definition.hql" as definition %}
CREATE TABLE {{ table.name | ident }} {{ definition.columns(table.all_columns, defaults=true) }}
USING {{ table.provider | ident }}
{% if table.options %}
OPTIONS ({{ table.options | properties }})
{% endif %}
{% if table.partition_columns %}
PARTITIONED BY ({{ table.partition_columns | idents }})
{% endif %}
{% if table.buckets %}
{{ definition.buckets(table.buckets) }}
{% endif %}
LOCATION {{ table.location | literal }}
{% if table.comment %}
COMMENT {{ table.comment | literal }}
{% endif %}
{% if table.properties %}
TBLPROPERTIES ({{ table.properties | properties }})
{% endif %}
