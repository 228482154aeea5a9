SELECT {{ measures | join(", ") }} FROM (
{{ select }}
) hr__r
