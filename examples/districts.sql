-- Users by district: coordinates to province, city and district, with no web service.
-- Run it from the folder that holds examples/: osmia examples/districts.sql

-- No timing line after each statement.
SET hive.session.silent=true;

-- This map is invented, and so are the users. docs/geocoding.md says how to get real boundaries.
SET osmia.regions.path=examples/data/invented_regions.geojson;

-- A Hive script declares its Java function like this. Without the jar, a built-in function stands for the class.
ADD JAR hdfs://nameservice/user/udf/china_region.jar;
CREATE FUNCTION ltt_lgt AS 'com.hive.udf.LgtLttUDF';

CREATE TABLE IF NOT EXISTS user_locations (user_id BIGINT, lon DOUBLE, lat DOUBLE)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH 'examples/data/user_locations.csv' OVERWRITE INTO TABLE user_locations;

SELECT place.province_name, place.city_name, place.district_name, count(DISTINCT user_id) AS users
FROM (SELECT user_id, ltt_lgt(lon, lat) AS place FROM user_locations) located
WHERE place IS NOT NULL
GROUP BY place.province_name, place.city_name, place.district_name
ORDER BY users DESC, province_name, city_name, district_name;
