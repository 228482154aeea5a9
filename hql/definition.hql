{# The parts that create_table.hql and create_using.hql share. #}
{% macro columns(columns, defaults=false) -%}
({% for column in columns %}{{ column | ident }} {{ column.type | type }}{{ " DEFAULT " ~ column.if_absent if defaults and column.if_absent }}{{ " COMMENT " ~ column.comment | literal if column.comment }}{{ ", " if not loop.last }}{% endfor %})
{%- endmacro %}
{% macro buckets(buckets) -%}
CLUSTERED BY ({{ buckets.columns | idents }}){{ " SORTED BY (" ~ buckets.sorted_by | idents ~ ")" if buckets.sorted_by }} INTO {{ buckets.count }} BUCKETS
{%- endmacro %}
