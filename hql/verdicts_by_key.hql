{# Which row of each key stays. Files numbered from `first_source` up are an upsert's source, and only its keys count.

   Unless `exact`, only the key and `latest_by` are read, and hr__tied marks the rows that they can't decide.
   If `exact`, the rows' hashes decide, and hr__tied marks one row for each key whose newest rows differ. #}
{% import "dialect.hql" as dialect %}
{% set upsert = first_source is not none %}
{% set from_source = "hr__id >= " ~ first_source if upsert else "false" %}
{% set null_key %}({% for column in key %}{{ column | ident }} IS NULL{{ " OR " if not loop.last }}{% else %}true{% endfor %}){% endset %}
{% set sameness = ["hr__same1", "hr__same2"] + dialect.beyond_hash(identity, null_key).splitlines() if exact else [] %}
{% set group = (key | map("ident") | list + scope | map("ident") | list + sameness) | join(", ") %}
{% set newest %}{% for column in latest_by %}{{ column | ident }} DESC NULLS LAST, {% endfor %}{% endset %}
{% if not exact %}
{% set window = "PARTITION BY " ~ group ~ " ORDER BY " ~ (newest[:-2] or group) %}
{% elif upsert %}
{% set window = "PARTITION BY " ~ group ~ " ORDER BY CASE WHEN hr__hash = hr__best THEN 0 ELSE 1 END, hr__id" %}
{% elif key %}
{% set window = "PARTITION BY " ~ group ~ " ORDER BY " ~ newest ~ "hr__hash, hr__id" %}
{% else %}
{% set window = "PARTITION BY " ~ group ~ " ORDER BY hr__id" ~ (", hr__hash" if identity != table.all_columns) %}
{% endif %}
{% set whole = "OVER (" ~ window ~ " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)" %}
{% set counts = "max(hr__id) " ~ whole ~ " >= " ~ first_source if upsert else "true" %}
{% set old_part = "CASE WHEN NOT " ~ from_source ~ " THEN hr__part END" %}
SELECT {{ table.all_columns | idents }}, hr__id,
  (ROW_NUMBER() OVER ({{ window }}) = 1 OR NOT {{ counts }}) AS hr__keep,
  (count(1) {{ whole }} > 1 AND {{ counts }}) AS hr__contested,
{% if not exact %}
  (count(1) {{ whole }} > 1 AND {{ counts }}
    AND ({{ null_key }} OR RANK() OVER ({{ window }}) = 1 AND count(1) OVER ({{ window }}) > 1)) AS hr__tied,
{% elif key and not upsert %}
  ({% for column in latest_by %}{{ column | ident }} <=> first_value({{ column | ident }}) OVER ({{ window }}) AND {% endfor %}

    lag(hr__hash) OVER ({{ window }}) = first_value(hr__hash) OVER ({{ window }})
    AND hr__hash <> first_value(hr__hash) OVER ({{ window }})) AS hr__tied,
{% else %}
  false AS hr__tied,
{% endif %}
{% if watch_spans %}
  (NOT {{ null_key }} AND {{ counts }} AND min({{ old_part }}) {{ whole }} <> max({{ old_part }}) {{ whole }}) AS hr__spans
{% else %}
  false AS hr__spans
{% endif %}
FROM (
{% if exact %}
{# In an upsert the source wins a tie, but a row that is in the table already stays where it is. #}
SELECT hr__h.*{% if upsert %}, first_value(hr__hash) OVER (
  PARTITION BY {{ group }} ORDER BY {{ newest }}CASE WHEN {{ from_source }} THEN 0 ELSE 1 END, hr__hash) AS hr__best{% endif %}

FROM (
{# Rows with a NULL in their key are one row only if identical. Two hashes, since 64 bits collide in a billion rows. #}
SELECT hr__n.*, {{ dialect.row_hash(table.all_columns) }} AS hr__hash,
  CASE WHEN {{ null_key }} THEN {{ dialect.row_hash(identity, 1) }} END AS hr__same1,
  CASE WHEN {{ null_key }} THEN {{ dialect.row_hash(identity, 2) }} END AS hr__same2
FROM (
{{ rows }}
) hr__n
) hr__h
{% else %}
{{ rows }}
{% endif %}
) hr__k
