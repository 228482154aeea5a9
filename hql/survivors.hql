{# `layers` tells, by a file's number, which of its partition's writes it belongs to. #}
SELECT {{ table.all_columns | idents }}{% if layers %}, array({{ layers | map("string") | map("literal") | join(", ") }})[hr__id] AS hr__write{% endif %} FROM (
{{ verdicts }}
) hr__v WHERE hr__keep AND hr__id IN ({{ numbers | join(", ") }})
