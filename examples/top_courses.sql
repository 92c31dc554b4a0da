-- Top courses: the ten most visited course pages, from raw URLs.
-- Run it from the folder that holds examples/: osmia examples/top_courses.sql
-- The sample data is invented.

-- No timing line after each statement.
SET hive.session.silent=true;

CREATE TABLE IF NOT EXISTS `default.class` (`url` STRING);
LOAD DATA LOCAL INPATH 'examples/data/course_urls.txt' OVERWRITE INTO TABLE class;

-- A Hive script declares its Java function like this. The class is built in, so no jar is needed.
CREATE TEMPORARY FUNCTION parseClass AS 'com.cj.bigdata.hive.hiveWork.UDFParseClassCode';

SELECT parseClass(url) AS course, count(*) AS visits
FROM default.class
WHERE parseClass(url) IS NOT NULL
GROUP BY parseClass(url)
ORDER BY visits DESC, course
LIMIT 10;
