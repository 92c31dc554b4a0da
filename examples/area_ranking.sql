-- Area ranking: the top products of each area, built in stages, with ties kept.
-- Run it from the folder that holds examples/: osmia examples/area_ranking.sql
-- The sample data is invented.

-- No timing line after each statement.
SET hive.session.silent=true;

-- These two tables are written as a MySQL dump has them.
DROP TABLE IF EXISTS `city_info`;
CREATE TABLE `city_info` (
  `city_id` int(11) DEFAULT NULL,
  `city_name` varchar(255) DEFAULT NULL,
  `area` varchar(255) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8;
INSERT INTO `city_info` VALUES (10,'beijing','north'),(22,'tianjin','north'),(21,'shanghai','east'),
  (571,'hangzhou','east'),(20,'guangzhou','south'),(755,'shenzhen','south');

DROP TABLE IF EXISTS `product_info`;
CREATE TABLE `product_info` (
  `product_id` int(11) DEFAULT NULL,
  `product_name` varchar(255) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8;
INSERT INTO `product_info` VALUES (101,'kettle'),(102,'lamp'),(103,'umbrella'),(104,'teapot'),(105,'backpack'),(106,'fan');

CREATE TABLE IF NOT EXISTS user_click (click_date DATE, user_id INT, city_id INT, product_id STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' TBLPROPERTIES ('skip.header.line.count'='1');
LOAD DATA LOCAL INPATH 'examples/data/clicks.csv' OVERWRITE INTO TABLE user_click;

DROP TABLE IF EXISTS click_details;
CREATE TABLE click_details AS
SELECT a.*, b.area, c.product_name
FROM user_click a
LEFT JOIN city_info b ON a.city_id = b.city_id
LEFT JOIN product_info c ON a.product_id = c.product_id;

DROP TABLE IF EXISTS click_counts;
CREATE TABLE click_counts AS
SELECT area, product_name, count(1) AS clicks FROM click_details WHERE product_name IS NOT NULL GROUP BY area, product_name;

SELECT * FROM (SELECT *, rank() OVER (PARTITION BY area ORDER BY clicks DESC) AS rank FROM click_counts) ranked
WHERE rank <= 3
ORDER BY area, rank, product_name;
