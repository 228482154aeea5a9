CREATE TABLE {{ name | qualified }} USING parquet LOCATION {{ location | literal }} AS
{{ select }}
