-- Where the engine, left to itself, would answer otherwise.
SELECT id FROM emp WHERE dept <> 10 AND 100 / (dept - 10) > 6
SELECT k FROM v WHERE vc ~ '^[0-9]+$' AND vc::int > 5
SELECT CASE WHEN vc ~ '^[0-9]+$' THEN vc::int END, CASE WHEN i <> 0 THEN 10 / i END, CASE WHEN k = 3 THEN vc::int END FROM v
SELECT sum(CASE WHEN i <> 0 THEN 10 / i END), max(CASE WHEN i <> 0 THEN 10 / i ELSE 0 END) FROM v
SELECT x::int FROM (SELECT vc AS x FROM v WHERE k = 3) t
SELECT CASE WHEN count(*) > 0 THEN sum(a) / count(*) ELSE 0 END FROM none
SELECT CASE WHEN id > 100 THEN (SELECT x.id FROM emp x WHERE x.dept = e.dept) END FROM emp e
SELECT coalesce(id, (SELECT id FROM emp)) FROM emp
SELECT id FROM emp WHERE id * 2 = 5 OR id / 2 = 1 OR -id = -6
SELECT id FROM emp WHERE id / 2 = 1
SELECT id FROM emp WHERE id * -2 < -7
SELECT id FROM emp WHERE id + 2147483640 > 0
SELECT id FROM emp WHERE pay::int = 3201
SELECT id FROM emp WHERE pay::numeric(8,0) = 2801
SELECT id FROM emp WHERE score::int = 2
SELECT id FROM emp WHERE hired < timestamp '2020-07-15 00:00:01'
SELECT k FROM v WHERE ts::date = '2024-02-29'
SELECT k FROM v WHERE ts::date <= '1969-12-31'
SELECT k FROM v WHERE l::float8 = 9e9 AND r::float8 > 1.4999999999
SELECT k FROM v WHERE date_trunc('month', ts) = '2024-02-01'
SELECT k FROM v WHERE date_trunc('month', ts) > '2000-01-15'
SELECT sum(id + 1), sum(2147483647 + 0 * id), sum(1), avg(1), count(NULL), max(NULL::int) FROM emp
SELECT x FROM (VALUES ('NaN'::float8), ('Infinity'), (1), (0), ('-Infinity'), (NULL)) t(x) ORDER BY x
SELECT count(DISTINCT x), max(x), min(x) FROM (VALUES ('NaN'::float8), ('NaN'), (0), ('-0'), (-1)) t(x)
SELECT x FROM (VALUES (interval '1 month'), ('29 days'), ('31 days'), ('-1 year 400 days'), ('24 hours'), ('1 day -1 second')) t(x) ORDER BY x
SELECT count(DISTINCT x) FROM (VALUES (interval '1 month'), ('30 days'), ('720 hours'), ('29 days')) t(x)
SELECT x FROM (VALUES ('a'), ('B'), ('é'), (''), ('a '), ('😀'), ('z')) t(x) ORDER BY x DESC
SELECT x FROM (VALUES (ARRAY[1, NULL]), ('{1}'), ('{1,2}'), ('{}'), (NULL), ('{NULL}')) t(x) ORDER BY x
SELECT x FROM (VALUES (ARRAY[1, NULL]), ('{1}'), ('{1,2}'), ('{}'), (NULL), ('{NULL}')) t(x) ORDER BY x DESC
SELECT x FROM (VALUES (ARRAY[1, NULL]), ('{1}'), ('{1,2}'), ('{}'), (NULL), ('{NULL}')) t(x) ORDER BY x NULLS FIRST
SELECT ia = ia, ia IN (ARRAY[NULL, 5, 5], '{}'), ia IN (SELECT ia FROM v WHERE k = 3), ia IS DISTINCT FROM '{NULL,5,5}', ia > '{9}' FROM v
SELECT a.k, b.k FROM v a JOIN v b ON a.ia = b.ia AND a.ta = b.ta
SELECT ROW(dept, boss) FROM emp ORDER BY ROW(dept, boss) DESC, id
SELECT jb IN ('[1, "two", 3]', '{}'), jb IS DISTINCT FROM '[1, "two", 3]', jb IN (SELECT '[1, "two", 3]'::jsonb) FROM v
SELECT greatest(ia, '{2}'), least(d, 'NaN'), greatest(d, 'NaN') FROM v
SELECT code || '|', code::text = 'S', length(code), title::char(3), code FROM dept UNION ALL SELECT 'x', true, 1, 'y', 'z'::char(4)
SELECT name FROM emp WHERE name = 'O''Brien; --' OR name = E'\\' OR name = '$1' OR name = '?' OR name = E'a\nb'
SELECT name || '$1 ''; /* ', replace(name, 'A', '$2'), name LIKE '%$1%' FROM emp
SELECT count(DISTINCT r) FROM (SELECT random() AS r FROM emp) t
SELECT count(DISTINCT gen_random_uuid()), count(*) FILTER (WHERE random() = random()) FROM emp
SELECT count(DISTINCT (SELECT random())) FROM emp
SELECT bool_and(a = b) FROM (SELECT r AS a, r AS b FROM (SELECT random() AS r FROM emp) t) u
SELECT count(*) FROM (SELECT random() AS r FROM generate_series(1, 1000)) t WHERE r < 0.5 AND NOT r + 0 < 0.5
SELECT count(*) > 1 FROM (SELECT DISTINCT random() FROM emp) t
SELECT id / (SELECT count(*) FROM emp e WHERE e.id <= emp.id AND e.name NOT IN ('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', 'bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb', 'cccccccccccccccccccccccccccccccccccccccc', 'dddddddddddddddddddddddddddddddddddddddd', 'eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee', 'ffffffffffffffffffffffffffffffffffffffff')) FROM emp
SELECT nullif(sum(id) OVER (ORDER BY id) + (random() * 0)::int, 1), id / (rank() OVER (ORDER BY id) + (random() * 0)::int) FROM emp
SELECT array_agg(id) FROM (SELECT id FROM emp ORDER BY name DESC) t
SELECT string_agg(g::text, '') = (SELECT string_agg(g::text, '' ORDER BY g DESC) FROM generate_series(1, 300000) g) FROM (SELECT g FROM generate_series(1, 300000) g ORDER BY g DESC) t
SELECT md5(array_agg(x)::text), md5(json_agg(t)::text) FROM (SELECT g % 7 AS x FROM generate_series(1, 130000) g ORDER BY -g) t
SELECT x, md5(string_agg(y::text, '')) FROM (SELECT g % 3 AS x, g AS y FROM generate_series(1, 300000) g ORDER BY g DESC) t GROUP BY x
WITH s AS (SELECT g % 1000 AS x FROM generate_series(1, 300000) g ORDER BY g DESC) SELECT md5(string_agg(y, '')), (SELECT count(*) FROM s) FROM (SELECT x::text AS y FROM s WHERE x > 5) t
SELECT string_agg(a::text, ',') = string_agg((-b)::text, ',') FROM (SELECT g AS a, -g AS b FROM generate_series(1, 300000) g ORDER BY g % 5) t
SELECT id, (SELECT md5(string_agg(g::text, '')) FROM (SELECT g FROM generate_series(1, 100000) g WHERE g > emp.id ORDER BY g DESC) t) FROM emp
SELECT array_agg(dept), array_agg(t), array_agg(dept ORDER BY dept) FROM (SELECT dept FROM emp GROUP BY dept ORDER BY count(*) DESC, dept NULLS FIRST) t
SELECT array_agg(n), json_object_agg(n, n)::text FROM (SELECT DISTINCT ON (dept) name FROM emp WHERE name IS NOT NULL ORDER BY dept DESC, id LIMIT 3) t(n)
WITH s(n) AS (SELECT name FROM emp ORDER BY id DESC) SELECT s.*, (SELECT array_agg(n) FROM s), (SELECT array_agg(z) FROM s z) FROM s
SELECT array_agg(x) FROM (SELECT id AS x FROM emp UNION SELECT 0 ORDER BY 1 DESC) t
SELECT array_agg(x) FROM (SELECT unnest(ARRAY[3, 1, 2]) AS x FROM generate_series(1, 2) g ORDER BY g) t
SELECT cardinality(array_agg(id)) FROM (SELECT id FROM emp ORDER BY random()) t
SELECT ARRAY(SELECT DISTINCT dept FROM emp ORDER BY 1 DESC), ARRAY(SELECT id FROM emp UNION SELECT 9 ORDER BY 1 DESC LIMIT 3), ARRAY(SELECT unnest(ARRAY[3, 1, 2]))
SELECT ARRAY(SELECT x FROM unnest(tags) x), (SELECT string_agg(x, '') FROM unnest(tags) x), ARRAY(SELECT x * id FROM generate_series(4, 1, -1) x) FROM emp
SELECT ARRAY(SELECT dept FROM emp GROUP BY dept ORDER BY count(*), dept), ARRAY(SELECT DISTINCT ON (dept) name FROM emp ORDER BY dept, id)
SELECT e.id, d.id FROM emp e LEFT JOIN dept d ON d.id = e.dept AND EXISTS (SELECT FROM v WHERE k = e.id AND i < d.id)
SELECT e.id, d.id FROM emp e LEFT JOIN dept d ON d.id IN (SELECT dept FROM emp x WHERE x.id = e.boss)
SELECT e.id, d.id FROM emp e RIGHT JOIN dept d ON e.id = (SELECT min(id) FROM emp x WHERE x.dept = d.id)
SELECT id, (SELECT count(*) FROM dept d LEFT JOIN v ON v.k = e.id AND d.id = 10 WHERE v.k IS NULL) FROM emp e
SELECT id, t.* FROM emp e LEFT JOIN LATERAL unnest(tags) t ON t > 'a'
SELECT id, t.* FROM emp e LEFT JOIN LATERAL (SELECT k FROM v WHERE k <= e.id) t ON t.k + e.id = 5 OR t.k = 1
SELECT id, (SELECT sum(k + e.id) FROM v), (SELECT e.id FROM v GROUP BY e.id) FROM emp e
SELECT 1 / 3.0, 10 / 4.0, 2 ^ 0.5, 1e-5 * 1e-5, 100.0 / 3 * 3, 5 % 1.5, round(2.5), round(2.5::float8), '1.50'::numeric, 0.1 + 0.2
SELECT CASE WHEN id = 2 THEN (SELECT x.id FROM emp x WHERE x.dept = e.dept) END FROM emp e
SELECT e.id, d.id, x.id FROM (dept d JOIN emp x ON x.dept = d.id) RIGHT JOIN emp e ON d.id IN (SELECT dept FROM emp y WHERE y.id = e.boss)
SET TIME ZONE 'America/New_York'
SELECT tz, tz::date, ts::timestamptz, dt = tz, tz + interval '11 days', date_trunc('day', tz), extract(hour FROM tz), tz::text, '2024-03-10 02:30'::timestamptz FROM v
SELECT k FROM v WHERE tz >= '1999-12-31 19:00' AND tz < date '2000-01-01'
SELECT count(*) OVER (ORDER BY t RANGE '24 hours' PRECEDING) FROM (VALUES (timestamptz '2024-03-09 11:30'), ('2024-03-10 12:00')) x(t)
RESET TIME ZONE
SELECT pay IN (NULL, 3200.5::real), pay / 100 IN (0, 32.005::real), id * 16777217 IN (16777216::real, 0) FROM emp
SELECT * FROM generate_series(-2147483647 - 1, 2147483647, 2147483647)
SELECT * FROM generate_series(2147483647, -2147483647 - 1, -1000000000)
SELECT power(10::float8, 308), power(-10::float8, -307)
