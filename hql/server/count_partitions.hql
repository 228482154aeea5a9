SELECT count(DISTINCT xxhash64({{ table.partition_columns | idents }})) FROM (
{{ select }}
) hr__r
