SELECT hr__id,
{% for flag in ("NOT hr__keep", "hr__contested", "hr__tied", "hr__spans") %}
  sum(CASE WHEN {{ flag }} THEN 1 ELSE 0 END){{ "," if not loop.last }}
{% endfor %}
FROM (
{{ verdicts }}
) hr__v GROUP BY hr__id
