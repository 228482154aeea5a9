SELECT * FROM (
{{ select }}
) hr__r WHERE hr__write = {{ layer | string | literal }}
