{# The expressions that engines spell differently. These are Hive's. #}
{% set SECOND_DIGITS = 9 %}
{# How many items of an array or a map are spelled out in a hash: at the top level, and inside another. #}
{% set SPELLED_ITEMS = (16, 3) %}

{% macro file_name() %}INPUT__FILE__NAME{% endmacro %}

{% macro uncached(condition) %}{{ condition }}{% endmacro %}

{# Hive's CAST gives NULL where it fails. #}
{% macro try_cast(value, type) %}CAST({{ value }} AS {{ "string" if type.kind in ("char", "varchar") else type }}){% endmacro %}

{% macro inline_rows(names, rows) -%}
SELECT stack({{ rows | length }}{% for row in rows %}, {{ row | join(", ") }}{% endfor %}) AS ({{ names | join(", ") }})
{%- endmacro %}

{% macro partition_value(column) -%}
{% if (column.type | type).kind == "string" %}if({{ column | ident }} = {{ NULL_VALUE | literal }}, CAST(NULL AS string), {{ column | ident }}){% else %}{{ column | ident }}{% endif %}
{%- endmacro %}

{% macro in_null_partition(column) -%}
{{ column | ident }} IS NULL{{ " OR " ~ column | ident ~ " = " ~ NULL_VALUE | literal if (column.type | type).kind == "string" }}
{%- endmacro %}

{# Several values as one text. Each has its place and its length before it, and a NULL is left out. #}
{% macro joined(texts, types) -%}
concat_ws(''{% for text in texts %}, concat('{{ loop.index }}:', {% if types[loop.index0].kind in ("string", "varchar", "char") %}length({{ text }}), ':', {% endif %}{{ text }}, ',')
{%- endfor %})
{%- endmacro %}

{# A text that tells a value from others of its type, and is NULL for NULL. Hive can neither loop over an array nor
   print one, so past the first items a collection is told by its size and by Hive's own 32-bit hash. #}
{% macro text_of(value, type, depth=0) -%}
{% set texts, types = [], [] %}
{% macro add(part, type, depth) %}{% set _ = texts.append(text_of(part, type, depth)), types.append(type) %}{% endmacro %}
{% if type.children %}
  {% if type.kind == "struct" %}
    {% for name, child in type.children %}{{ add(value ~ "." ~ (name | ident), child, depth) }}{% endfor %}
  {% else %}
    {{- add("size(" ~ value ~ ")", "int" | type, depth) }}{{ add("hash(" ~ value ~ ")", "int" | type, depth) -}}
    {% for place in range(SPELLED_ITEMS[1 if depth else 0]) %}
      {% set index = place if type.kind == "array" else "sort_array(map_keys(" ~ value ~ "))[" ~ place ~ "]" %}
      {% if type.kind == "map" %}{{ add(index, type.children[0][1], depth + 1) }}{% endif %}
      {{- add(value ~ "[" ~ index ~ "]", type.children[-1][1], depth + 1) -}}
    {% endfor %}
  {% endif %}
if({{ value }} IS NULL, CAST(NULL AS string), md5({{ joined(texts, types) }}))
{%- elif type.kind == "binary" %}
hex({{ value }})
{%- elif type.kind == "char" %}
rtrim(CAST({{ value }} AS string))
{%- else %}
CAST({{ value }} AS string)
{%- endif %}
{%- endmacro %}

{# A BIGINT for a row: 60 bits of an MD5. Hive's hash() is linear, so its sums collide. #}
{% macro row_hash(columns, salt=none) -%}
{% set texts, types = [], [] %}
{% for column in columns %}{% set _ = texts.append(text_of(column | ident, column.type | type)), types.append(column.type | type) %}{% endfor %}
CAST(conv(substr(md5({{ joined(texts, types) }}), {{ 17 if salt == 2 else 1 }}, 15), 16, 10) AS bigint)
{%- endmacro %}

{# A BIGINT for a value, and NULL for NULL. #}
{% macro number_of(value, type) -%}
{% set text = text_of(value, type) | trim %}
{% if type.kind in ("tinyint", "smallint", "int") -%}
{{ value }}
{%- elif type.kind == "bigint" -%}
{# Multiplying would push a difference in the top bits alone out of the word. #}
{{ value }} + shiftright({{ value }}, 32) * {{ "high" | odd_number }}L
{%- elif type.children -%}
CAST(conv(substr({{ text }}, 1, 15), 16, 10) AS bigint)
{%- else -%}
shiftleft(crc32({{ text }}), 32) + hash({{ value if type.kind in ("float", "double", "string") else text }})
{%- endif %}
{%- endmacro %}

{# Equal for equal rows, and seldom for others. It builds no text of the row, and so takes half the time of row_hash. #}
{% macro key_hash(columns) -%}
{% for some in columns | batch(16) %}({% for column in some -%}
nvl(({{ number_of(column | ident, column.type | type) }} + {{ (column.name ~ "+") | odd_number }}L) * {{ (column.name ~ "*") | odd_number }}L, 0L){{ " + " if not loop.last }}
{%- endfor %}){{ " + " if not loop.last }}{% endfor %}
{%- endmacro %}

{# What must be equal too, where `condition` holds, for two rows to be identical: the items that row_hash doesn't spell
   out. Hive can't compare maps, so their keys and values stand in. One on each line. #}
{% macro beyond_hash(columns, condition) -%}
{% macro compared(value, type) %}
  {% if type.kind == "struct" %}
    {% for name, child in type.children %}{{ compared(value ~ "." ~ (name | ident), child) }}{% endfor %}
  {% elif type.kind == "array" and "map<" not in type | string %}
CASE WHEN {{ condition }} THEN {{ value }} END
  {% elif type.kind == "map" and "map<" not in type.children[1][1] | string %}
    {% for part in ("map_keys", "map_values") %}
CASE WHEN {{ condition }} AND size({{ value }}) > {{ SPELLED_ITEMS[0] }} THEN {{ part }}({{ value }}) END
    {% endfor %}
  {% endif %}
{% endmacro %}
{% for column in columns %}{{ compared(column | ident, column.type | type) }}{% endfor %}
{%- endmacro %}

{% macro same_nested(left, right, type) %}{{ text_of(left, type) }} <=> {{ text_of(right, type) }}{% endmacro %}

{% macro as_text(value, type) -%}
{% if type.children %}if({{ value }} IS NULL, CAST(NULL AS string), {{ ("(" ~ type.kind ~ ")") | literal }}){% else %}CAST({{ value }} AS string){% endif %}
{%- endmacro %}
