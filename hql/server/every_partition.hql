{# A condition on a partition column makes Spark's plan name each partition's directory. #}
SELECT 1 FROM {{ table.name | ident }} WHERE coalesce(length(CAST({{ table.partition_columns[0] | ident }} AS string)), 0) >= 0
