{# One pass over the rows feeds both inserts. #}
FROM (
{{ select }}
) hr__r
INSERT INTO TABLE {{ table.name | ident }}{{ " PARTITION (" ~ table.partition_columns | idents ~ ")" if table.partition_columns }} SELECT {{ table.all_columns | idents }}
INSERT OVERWRITE TABLE {{ name | ident }} SELECT {{ measures | join(", ") }}
