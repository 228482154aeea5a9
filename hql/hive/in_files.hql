{# Hive's partition pruner drops the NULL partition if it sees a test of the file's name. rand() keeps it from seeing. #}
SELECT * FROM (
{{ rows }}
) hr__r WHERE hr__file IN ({{ files | map("literal") | join(", ") }}) OR rand() < 0
