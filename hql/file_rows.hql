{% import "dialect.hql" as dialect %}
SELECT *, {{ dialect.file_name() }} AS hr__file FROM {{ relation }}
