-- The script that made format1/. That folder stands for the warehouses that users have, so it is never made anew.
SET spark.sql.session.timeZone=UTC;

CREATE TABLE types AS SELECT
  NULL AS nothing, true AS truth, -128Y AS tiny, 32767S AS small, -2147483648 AS plain, 9223372036854775807L AS big,
  1.5F AS single, 1e-300 AS twice, 12.34 AS narrow, 12345678901234567890123456789.123456789 AS wide, '北京' AS text,
  X'6162' AS bytes, DATE '2024-02-29' AS day, TIMESTAMP '1969-12-31 23:59:59.999999' AS moment,
  INTERVAL '1-2' YEAR TO MONTH AS months, INTERVAL '3 04:05:06.7' DAY TO SECOND AS span, array(1, NULL) AS list,
  map('k', 2.5D) AS pairs, named_struct('a', 1, 'b', array('x')) AS nested
UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
  NULL, NULL;

-- More rows than one frame of a sequence holds.
CREATE TABLE encodings AS SELECT
  cast(NULL AS INT) AS all_null,
  'same' AS constant,
  id AS packed,
  id % 5 * 1000 AS stepped,
  id DIV 300 * 1001 + id DIV 900 AS runs,
  if(id < 2048, 0, xxhash64(id)) AS packed_64,
  cast(id % 4 AS DECIMAL(30,2)) AS small_decimal,
  if(id = 2099, -99999999999999999999999999BD, id % 2) AS wide_decimal,
  if(id % 500 = 1, pi(), id % 16 / 100) AS scaled,
  cast(id % 8 / 4 AS FLOAT) AS scaled_float,
  if(id % 2 = 0, 1e300, double('NaN')) AS float_bits,
  if(id % 2 = 0, NULL, concat('a row of text, number ', id)) AS compressed,
  array('red', 'green', NULL, 'blue')[cast(id % 4 AS INT)] AS repeated,
  if(id % 7 = 0, NULL, array_repeat(id % 2, cast(id % 3 AS INT))) AS lists,
  map(id % 2, 'v') AS maps,
  if(id % 9 = 0, NULL, named_struct('odd', id % 2 = 1)) AS structs
FROM range(2100);

CREATE DATABASE shop COMMENT 'Partitions, a function and a view';
CREATE TABLE shop.sales (amount INT COMMENT 'In cents', code CHAR(3)) PARTITIONED BY (area STRING, day DATE);
INSERT INTO shop.sales VALUES (1, 'a', 'north', '2024-01-01'), (2, 'b', 'north', '2024-01-02'),
  (3, 'c', 'a/b', '2024-01-01'), (4, 'd', NULL, NULL);
CREATE FUNCTION shop.doubled(x BIGINT) RETURNS BIGINT RETURN 2 * x;
CREATE VIEW shop.totals AS SELECT area, shop.doubled(sum(amount)) AS total FROM shop.sales GROUP BY area ORDER BY area;

CREATE TABLE altered (id INT, dropped INT, old_name STRING DEFAULT 'none');
INSERT INTO altered VALUES (1, 9, 'one');
ALTER TABLE altered DROP COLUMN dropped;
ALTER TABLE altered RENAME COLUMN old_name TO name;
ALTER TABLE altered CHANGE id id BIGINT;
ALTER TABLE altered ADD COLUMNS (added DOUBLE);
INSERT INTO altered VALUES (5000000000, 'two', 2.5);
