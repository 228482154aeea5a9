SELECT * FROM (
{{ verdicts }}
) hr__v WHERE NOT hr__keep AND hr__id = {{ number }}
