{# Fails unless each aggregate has the value expected. #}
SELECT assert_true({% for value in expected %}coalesce(m{{ loop.index }}, 0) = {{ value or 0 }}{{ " AND " if not loop.last }}{% endfor %}) FROM (
SELECT {% for _ in expected %}{{ measures[loop.index0] }} AS m{{ loop.index }}{{ ", " if not loop.last }}{% endfor %} FROM (
{{ rows }}
) hr__r
) measured
