SELECT count(1) FROM {{ relation }} WHERE trim(value) <> ''
