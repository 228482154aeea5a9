SELECT {{ key | idents }}, count(1) AS hr__rows FROM (
{{ rows }}
) hr__r GROUP BY {{ key | idents }} HAVING count(1) > 1
