SELECT transform(a, x -> x + r.x), m['k'], e, p, get_json_object(s, '$.a[0]') FROM t LATERAL VIEW OUTER explode(a) z AS e LATERAL VIEW json_tuple(s, 'p') j AS p;
