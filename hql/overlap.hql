{# Of the rows that the `sought` SELECTs give, each with hr__hash: how many `among` has too, and how many it lacks. #}
SELECT coalesce(sum(least(hr__sought, hr__there)), 0), coalesce(sum(greatest(hr__sought - hr__there, 0L)), 0) FROM (
SELECT sum(hr__side) AS hr__sought, sum(1 - hr__side) AS hr__there FROM (
{% for select in sought %}
SELECT hr__hash, 1 AS hr__side FROM (
{{ select }}
) hr__s{{ loop.index }} UNION ALL
{% endfor %}
SELECT hr__hash, 0 AS hr__side FROM (
{{ among }}
) hr__a
) hr__u GROUP BY hr__hash
) hr__g
