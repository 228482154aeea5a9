CREATE OR REPLACE TEMPORARY VIEW {{ view }} USING {{ format }}
OPTIONS (path {{ glob | literal }}, recursiveFileLookup 'true', mergeSchema 'true')
