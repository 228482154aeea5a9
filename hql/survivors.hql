SELECT {{ table.all_columns | idents }} FROM (
{{ verdicts }}
) hr__v WHERE hr__keep AND hr__id IN ({{ numbers | join(", ") }})
