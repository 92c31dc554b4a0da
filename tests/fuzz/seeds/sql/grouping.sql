SELECT s, b, grouping(s), avg(n) FILTER (WHERE b) FROM t GROUP BY CUBE (s, b) UNION ALL SELECT 'a', true, 0, 1.5 EXCEPT VALUES ('b', NULL, 1, 2);
