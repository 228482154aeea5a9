{% for select in selects %}
{{ "UNION ALL " if not loop.first }}SELECT {{ table.all_columns | idents }} FROM (
{{ select }}
) hr__u{{ loop.index }}
{% endfor %}
