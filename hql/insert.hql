INSERT INTO TABLE {{ table.name | qualified }}{% if table.partition_columns %} PARTITION ({{ table.partition_columns | idents }}){% endif %}

SELECT {{ table.all_columns | idents }} FROM (
{{ select }}
) hr__r
