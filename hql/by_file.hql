{# Grouping by a hash of the file's name takes half the time of grouping by the name. #}
{% set file = "xxhash64(hr__file)" if by_hash else "hr__file" %}
SELECT {{ file }}, {{ measures | join(", ") }} FROM (
{{ rows }}
) hr__r GROUP BY {{ file }}
