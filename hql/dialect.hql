{# The expressions that engines spell differently. These are Spark's. #}
{% set SECOND_DIGITS = 6 %}

{% macro file_name() %}input_file_name(){% endmacro %}

{# Spark answers a filter that the user has cached from memory, where rows don't know their files. #}
{% macro uncached(condition) %}({{ condition }}) AND 'hr' = 'hr'{% endmacro %}

{% macro try_cast(value, type) %}try_cast({{ value }} AS {{ "string" if type.kind in ("char", "varchar") else type }}){% endmacro %}

{# A table of literals. #}
{% macro inline_rows(names, rows) -%}
SELECT * FROM VALUES {% for row in rows %}({{ row | join(", ") }}){{ ", " if not loop.last }}{% endfor %} AS v({{ names | join(", ") }})
{%- endmacro %}

{# A partition column of a row, with NULL as NULL: text tables give the NULL partition's name. #}
{% macro partition_value(column) -%}
{% if (column.type | type).kind == "string" %}nullif({{ column | ident }}, {{ NULL_VALUE | literal }}){% else %}{{ column | ident }}{% endif %}
{%- endmacro %}

{% macro in_null_partition(column) %}{{ column | ident }} IS NULL{% endmacro %}

{# What xxhash64 can take in place of a value: one item, which is NULL only for NULL. By itself it skips NULLs, runs
   neighbouring arrays together, rejects maps, whose order means nothing, and may follow a collation. #}
{% macro hashable(value, type, depth=0) -%}
{% set item = "hr__" ~ depth %}
{% if type.kind == "array" -%}
CASE WHEN {{ value }} IS NOT NULL THEN xxhash64(size({{ value }}), transform({{ value }}, {{ item }} -> xxhash64(
{{- hashable(item, type.children[0][1], depth + 1) }}, {{ item }} IS NULL))) END
{%- elif type.kind == "map" -%}
CASE WHEN {{ value }} IS NOT NULL THEN xxhash64(size({{ value }}), array_sort(transform(map_entries({{ value }}), {{ item }} -> xxhash64(
{{- hashable(item ~ ".key", type.children[0][1], depth + 1) }}, {{ hashable(item ~ ".value", type.children[1][1], depth + 1) }}, {{ item }}.value IS NULL)))) END
{%- elif type.kind == "struct" -%}
CASE WHEN {{ value }} IS NOT NULL THEN xxhash64(
{%- for name, child in type.children %}{% set field = value ~ "." ~ (name | ident) %}
{{ hashable(field, child, depth) }}, {{ field }} IS NULL{{ ", " if not loop.last }}{% endfor %}) END
{%- elif type.kind == "variant" -%}
CASE WHEN {{ value }} IS NOT NULL THEN xxhash64(to_json({{ value }}), schema_of_variant({{ value }})) END
{%- elif type.kind == "char" -%}
CAST(rtrim({{ value }}) AS binary)
{%- elif type.collation -%}
CAST({{ value }} AS binary)
{%- else -%}
{{ value }}
{%- endif %}
{%- endmacro %}

{# A BIGINT for a row. The masks tell which columns are NULL; a column added later, all NULL, changes no hash. So an
   empty mask is left out, and each after the first carries its number. #}
{% macro row_hash(columns, salt=none) -%}
xxhash64({{ salt ~ ", " if salt }}{% for column in columns %}{{ hashable(column | ident, column.type | type) }}, {% endfor %}
{% for word in columns | batch(60) %}
{% set mask %}nullif({% for column in word %}if({{ column | ident }} IS NULL, 0L, {{ 2 ** loop.index0 }}L){{ " + " if not loop.last }}{% endfor %}, 0L){% endset %}
{{ mask if loop.first else ", nullif(xxhash64(" ~ loop.index ~ ", " ~ mask ~ "), xxhash64(" ~ loop.index ~ "))" }}
{%- endfor %})
{%- endmacro %}

{# Equal for equal rows, and seldom for others. #}
{% macro key_hash(columns) %}{{ row_hash(columns) }}{% endmacro %}

{# What row_hash leaves out of a row: nothing. #}
{% macro beyond_hash(columns, condition) %}{% endmacro %}

{# Whether two values of one nested type are equal. #}
{% macro same_nested(left, right, type) %}{{ hashable(left, type) }} <=> {{ hashable(right, type) }}{% endmacro %}

{% macro as_text(value, type) %}CAST({{ value }} AS string){% endmacro %}
