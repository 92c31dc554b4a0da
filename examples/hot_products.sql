-- Hot products: the three most clicked products of each area in a range of dates.
-- Run it from the folder that holds examples/: osmia examples/hot_products.sql
-- The sample data is invented.

-- No timing line after each statement.
SET hive.session.silent=true;

SET hivevar:first_day=2018-05-01;
SET hivevar:last_day=2018-05-07;

-- Dates are written as 2018/5/1, city codes keep their leading zero, and some product ids are empty or `null`.
CREATE TABLE IF NOT EXISTS clicks (click_date DATE, user_id INT, city_id STRING, product_id STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' TBLPROPERTIES ('skip.header.line.count'='1');
LOAD DATA LOCAL INPATH 'examples/data/clicks.csv' OVERWRITE INTO TABLE clicks;

CREATE TABLE IF NOT EXISTS cities (city_id STRING, city_name STRING, area STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH 'examples/data/cities.csv' OVERWRITE INTO TABLE cities;

-- The last column is JSON, with commas of its own.
CREATE TABLE IF NOT EXISTS products (product_id STRING, product_name STRING, extend_info STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' TBLPROPERTIES ('serialization.last.column.takes.rest'='true');
LOAD DATA LOCAL INPATH 'examples/data/products.csv' OVERWRITE INTO TABLE products;

CREATE OR REPLACE TEMPORARY VIEW area_clicks AS
SELECT area, product_id, count(*) AS clicks, group_concat_distinct(city_name) AS city_names
FROM clicks JOIN cities ON clicks.city_id = cities.city_id
WHERE product_id != '' AND lower(product_id) != 'null'
  AND click_date >= '${first_day}' AND click_date <= '${last_day}'
GROUP BY area, product_id;

SELECT area, CASE area WHEN 'north' THEN 'A' WHEN 'east' THEN 'A' ELSE 'B' END AS grade,
       product_name, clicks, city_names, get_product_status(extend_info) AS seller
FROM (SELECT *, row_number() OVER (PARTITION BY area SORT BY clicks DESC) AS rank FROM area_clicks) top, products
WHERE top.product_id = products.product_id AND rank <= 3
ORDER BY area, rank;
