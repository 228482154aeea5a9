SELECT DISTINCT hr__t.hr__file FROM (
{{ rows }}
) hr__t LEFT SEMI JOIN (
  SELECT {{ key | idents }} FROM (
{{ source }}
  ) hr__r
) hr__s ON {% for column in key %}hr__t.{{ column | ident }} <=> hr__s.{{ column | ident }}{{ " AND " if not loop.last }}{% endfor %}
