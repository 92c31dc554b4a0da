SELECT t.s, count(DISTINCT u.i), sum(t.n) FROM t JOIN v USING (l) LEFT JOIN u ON t.i = u.i WHERE t.d > DATE '2024-01-01' GROUP BY 1 HAVING max(t.f) > ${one} ORDER BY 2 DESC LIMIT 3;
