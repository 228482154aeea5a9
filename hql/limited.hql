SELECT * FROM (
{{ select }}
) hr__r
{% if limit is not none %}
LIMIT {{ limit }}
{% endif %}
