{# The partition is dynamic, so with no rows it writes no file. #}
INSERT INTO TABLE {{ name | ident }} PARTITION (n) SELECT '', one FROM (SELECT 1 AS one) hr__r WHERE rand() < 0
