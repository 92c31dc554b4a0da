SELECT CASE WHEN s RLIKE '^a+' THEN cast('1.5' AS DECIMAL(4,1)) ELSE -1e3 END, ts + INTERVAL 1 DAY, date_format(d, 'yyyy-MM'), substr('abc', 2) LIKE '%b_', ? /* c */ FROM t; -- d
