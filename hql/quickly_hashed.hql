{# For fingerprints that are compared and forgotten, so a dialect may hash otherwise than for those that records keep. #}
{% include "hashed.hql" %}
