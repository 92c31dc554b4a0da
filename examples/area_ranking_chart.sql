-- The area ranking job, ending in its chart. A dot command is for the osmia program, so it is not part of the job.
-- Run it from the folder that holds examples/: osmia examples/area_ranking_chart.sql
SOURCE examples/area_ranking.sql;
.chart area product_name clicks
