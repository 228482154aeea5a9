SELECT * FROM (
{{ rows }}
) hr__r WHERE hr__file IN ({{ files | map("literal") | join(", ") }})
