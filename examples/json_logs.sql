-- JSON logs: fields and nested arrays out of JSON strings.
-- Run it from the folder that holds examples/: osmia examples/json_logs.sql
-- The sample data is invented.

-- No timing line after each statement.
SET hive.session.silent=true;

-- The table is read in place, from the local folder that stands for the cluster's file system.
SET osmia.hdfs.root=examples/data;
CREATE EXTERNAL TABLE IF NOT EXISTS event_logs (line STRING) LOCATION 'hdfs:///event_logs';

-- However many fields a query takes, each document is read once.
SELECT get_json_object(line, '$.kind') AS kind, get_json_object(line, '$.user.id') AS user_id,
       get_json_object(line, '$.user.city') AS city, get_json_object(line, '$.steps[0].name') AS first_step
FROM event_logs
ORDER BY kind, user_id;

SELECT event.kind, step.name, count(*) AS times, avg_num(step.ms) AS mean_ms
FROM event_logs
LATERAL VIEW json_tuple(line, 'kind', 'steps') event AS kind, steps
LATERAL VIEW OUTER explode(json_array(steps)) part AS element
LATERAL VIEW json_tuple(element, 'name', 'ms') step AS name, ms
GROUP BY event.kind, step.name
ORDER BY kind, name;
