CREATE OR REPLACE TEMPORARY VIEW {{ view }} AS
{{ select }}
