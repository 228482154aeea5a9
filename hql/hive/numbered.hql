{# A constant map in place of the join, which on Hive would be a job of its own. #}
{% macro looked_up(place) -%}
map({% for file in files %}{{ file[0] | literal }}, {{ file[place] }}{{ ", " if not loop.last }}{% endfor %})[hr__file]
{%- endmacro %}
SELECT * FROM (
{% for scan in scans %}
{{ "UNION ALL " if not loop.first }}SELECT {{ table.all_columns | idents }}, {{ looked_up(1) }} AS hr__id, {{ looked_up(2) }} AS hr__part FROM (
{{ scan }}
) hr__s{{ loop.index }}
{% endfor %}
) hr__r WHERE hr__id IS NOT NULL
