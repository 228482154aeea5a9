{# True where casting a source's value to its column's type would change it. Python picks the `test`. #}
{% import "dialect.hql" as dialect %}
{% set value = cast.source | ident %}
{% set source, target = cast.source.type | type, cast.target.type | type %}
{% set result = dialect.try_cast(value, target) %}
{% set back = dialect.try_cast(result, source) %}
{% macro differs_as(name, equal="=") %}NOT ({{ dialect.try_cast(value, name | type) }} {{ equal }} {{ dialect.try_cast(result, name | type) }}){% endmacro %}
{% macro digits(text) -%}
regexp_replace(regexp_replace({{ text }}, '[eE].*|[^0-9]', ''), '^0+|0+$', '')
{%- endmacro %}
{% set other_digits = digits(value) ~ " <> " ~ digits("CAST(" ~ result ~ " AS string)") %}
{# The engines read '2024' and '10:15' as whole dates, and may roll a day or an hour that doesn't exist into the next. #}
{% set date_pattern = "^\\s*[+-]?\\d{4,}-\\d\\d?-(\\d\\d?)(?:[ T]+(\\d\\d?))?" %}
{% macro other_part(name, group) -%}
coalesce({{ name }}({{ result }}) <> {{ dialect.try_cast("regexp_extract(" ~ value ~ ", " ~ date_pattern | literal ~ ", " ~ group ~ ")", "int" | type) }}, false)
{%- endmacro %}
{% set partial_date = "NOT (" ~ value ~ " RLIKE " ~ date_pattern | literal ~ ")" %}
{% set has_zone = value ~ " RLIKE " ~ ":[\\d.]+\\s*[A-Za-z+-]" | literal %}
{{ value }} IS NOT NULL AND ({{ result }} IS NULL
{%- if cast.test == "round_trip" %} OR NOT ({{ back }} <=> {{ value }})
{%- elif cast.test == "nested" %} OR NOT ({{ dialect.same_nested(back, value, source) }})
{%- elif cast.test == "number" %} OR {{ differs_as("decimal(38,18)") }} OR {{ differs_as("double") }} OR {{ other_digits }}
{%- elif cast.test == "floating" %}
  {# Between these bounds, the type keeps this many digits of any number. #}
  {% set least, most, kept = ("1.1754943E-38", "3.4028236E38", 6) if target.kind == "float" else ("2.2250738585072014E-308", "1.7976931348623157E308", 15) %}
 OR ({{ digits(value) }} <> '' AND (abs({{ result }}) NOT BETWEEN CAST('{{ least }}' AS double) AND CAST('{{ most }}' AS double)
 OR (length({{ digits(value) }}) > {{ kept }} AND {{ other_digits }})))
{%- elif cast.test == "date" %} OR {{ partial_date }} OR {{ other_part("day", 1) }} OR {{ differs_as("timestamp", "<=>") }}
{%- elif cast.test == "timestamp" %} OR {{ partial_date }} OR {{ value }} RLIKE {{ ("\\.\\d{" ~ dialect.SECOND_DIGITS ~ "}0*[1-9]") | literal }}
 OR CASE WHEN {{ has_zone }} THEN {{ "true" if target.kind == "timestamp_ntz" else "false" }} ELSE {{ other_part("day", 1) }} OR {{ other_part("hour", 2) }} END
{%- elif cast.test == "boolean" %} OR NOT (lower(trim({{ value }})) RLIKE if({{ result }}, '^(t|true|y|yes|1)$', '^(f|false|n|no|0)$'))
{%- elif cast.test == "length" %} OR length(rtrim(CAST({{ value }} AS string))) > {{ target.size[1:-1] }}
{%- endif %}
{# An empty partition value would be stored as NULL. #}
{%- if cast.is_partition %} OR CAST({{ value }} AS string) IN ('', {{ NULL_VALUE | literal }}){% endif %})
