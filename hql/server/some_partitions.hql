{# The rows of one in `shares` of the partitions. #}
SELECT * FROM (
{{ select }}
) hr__r WHERE pmod(xxhash64({{ table.partition_columns | idents }}), {{ shares }}) = {{ share }}
