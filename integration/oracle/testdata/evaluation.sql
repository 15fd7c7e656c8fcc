-- A correlated subquery runs for each outer row.
CREATE TABLE login AS SELECT n, n % 2 AS kind, NULL::uuid AS token FROM generate_series(1, 100) n
UPDATE login SET token = (SELECT gen_random_uuid() WHERE login.kind IS NOT NULL)
SELECT count(DISTINCT token) FROM login
SELECT count(DISTINCT u) FROM login, LATERAL (SELECT gen_random_uuid() u FROM dept WHERE dept.id = 10 + kind * 10) l
SELECT count(DISTINCT r) FROM login LEFT JOIN LATERAL unnest(ARRAY[random() + kind]) r ON true
SELECT count(DISTINCT (SELECT l.n FROM login l WHERE l.kind = login.kind ORDER BY random() LIMIT 1)) > 10 FROM login
SELECT count(DISTINCT ARRAY(SELECT random() FROM dept WHERE kind >= 0)) FROM login
SELECT count(*) % 50 <> 0 FROM generate_series(1, 100) n WHERE EXISTS (SELECT WHERE random() < 0.2 AND n % 2 >= 0)
SELECT count(DISTINCT (SELECT random())) FROM login
WITH r AS (SELECT random() x) SELECT count(DISTINCT (SELECT x FROM r WHERE kind >= 0)) FROM login
!SELECT count(DISTINCT (SELECT (SELECT random()) WHERE kind >= 0)) FROM login
!SELECT count(DISTINCT (WITH r AS (SELECT random() x) SELECT x FROM r WHERE kind >= 0)) FROM login
!SELECT (SELECT set_config('application_name', name, true)) FROM emp

-- A volatile value is computed once, however often it is read.
SELECT count(*) FROM login WHERE CASE (SELECT floor(random() * 2) + kind * 0) WHEN 0 THEN true WHEN 1 THEN true END
SELECT count(*) FROM login WHERE nullif((SELECT floor(random() * 2) + kind * 0), 0) = 0
SELECT count(*) FROM login WHERE floor(random() * 2)::int IN (0, 1)
SELECT count(*) FROM login WHERE floor(random() * 3)::int NOT IN (0, 1, 2)
SELECT count(*) FROM (SELECT random() r FROM login) x WHERE r = r
SELECT count(*) FROM (SELECT random() r FROM login ORDER BY r FETCH FIRST 7 ROWS WITH TIES) x
SELECT max(r) < 0.5 FROM (SELECT random() r FROM login ORDER BY r FETCH FIRST 7 ROWS WITH TIES) x
SELECT count(*) FROM login WHERE (CASE WHEN random() < 0.5 THEN ROW(1, NULL::int) ELSE ROW(NULL::int, 1) END) IS NULL
SELECT count(DISTINCT u) FROM (SELECT gen_random_uuid() u, generate_series(1, 3) FROM emp ORDER BY id) x
CREATE TABLE person AS SELECT n, 0 AS a, 0 AS b FROM generate_series(1, 50) n
UPDATE person SET (a, b) = (SELECT l.n, -l.n FROM login l WHERE l.n <> person.n ORDER BY random() LIMIT 1)
SELECT count(*) FROM person WHERE a = -b
UPDATE person SET (a, b) = (SELECT n, 2 * n FROM login ORDER BY random() LIMIT 1)
SELECT count(*), count(DISTINCT a) FROM person WHERE 2 * a = b
MERGE INTO person p USING login s ON p.n = s.n WHEN MATCHED AND s.n < 3 THEN UPDATE SET (a, b) = (SELECT id, dept FROM emp WHERE id = s.n OR s.n > 3)
SELECT * FROM person WHERE n < 3
UPDATE person SET (a, b) = (SELECT id, dept FROM emp)
!SELECT count(*) FROM login WHERE (n, kind) IN (SELECT n, floor(random() * 2)::int FROM login)
!SELECT count(*) FROM login WHERE (floor(random() * 2), n) < (1, 50)

-- A subquery does not fail for a row that does not need it.
SELECT n, CASE WHEN kind <> 0 THEN (SELECT 10 / kind) END FROM login
SELECT n, CASE WHEN kind = 0 THEN 0 WHEN n > 50 THEN 1 ELSE (SELECT max(id / kind) FROM emp) END FROM login
SELECT n, CASE WHEN kind = 0 THEN 0 WHEN EXISTS (SELECT FROM emp WHERE id / kind = n) THEN 1 END FROM login
SELECT n, coalesce(nullif(kind, 1), (SELECT sum(id / kind) FROM emp WHERE id < n)) FROM login
SELECT CASE jsonb_typeof(jb) WHEN 'array' THEN (SELECT count(*) FROM jsonb_array_elements(jb)) END FROM v
SELECT k, e FROM v, jsonb_array_elements(jb) e WHERE jsonb_typeof(jb) = 'array'
SELECT k FROM v WHERE jsonb_typeof(jb) = 'array' AND EXISTS (SELECT FROM jsonb_array_elements(jb) e WHERE e = '1')
SELECT n FROM login WHERE kind = 0 OR (SELECT max(id / kind) FROM emp) > n
SELECT kind, CASE WHEN sum(kind) > 0 THEN (SELECT 100 / sum(kind)) END FROM login GROUP BY kind
SELECT n, CASE WHEN kind = 1 THEN sum((SELECT n + 1)) OVER () END FROM login

-- Set-returning functions expand the rows that are left, in order.
CREATE TABLE post (author int, day int, tags text[])
INSERT INTO post VALUES (1, 1, '{old}'), (1, 2, '{x,y,z}'), (2, 1, '{q,p}'), (3, 1, '{gone}'), (3, 2, '{}')
SELECT DISTINCT ON (author) author, unnest(tags) FROM post ORDER BY author, day DESC
SELECT DISTINCT ON (author) upper(unnest(tags)) || day, generate_series(1, 2), count(*) OVER () FROM post ORDER BY author, day DESC LIMIT 3 OFFSET 1
SELECT DISTINCT ON (author) author, generate_series(1, max(day)), (SELECT count(*) FROM emp WHERE boss = author) FROM post GROUP BY author, day ORDER BY author, day DESC
SELECT DISTINCT ON (author) author, generate_series(1, 3) IN (SELECT id FROM emp WHERE id <= day) FROM post ORDER BY author, day DESC
SELECT DISTINCT ON (author) author, unnest(tags) t FROM post ORDER BY author, t
SELECT DISTINCT ON (t) author, unnest(tags) t FROM post ORDER BY t, author
SELECT count(*) FROM (SELECT DISTINCT ON (author) unnest(tags) FROM post) x
SELECT DISTINCT author, generate_series(1, 2) FROM post ORDER BY 1, 2
SELECT id, (SELECT count(*) FROM (SELECT DISTINCT ON (author) unnest(tags) FROM post WHERE author <= id ORDER BY author, day DESC) x) FROM emp
SELECT id, ARRAY(SELECT unnest(tags[1:1]) FROM post WHERE author <= id ORDER BY author DESC, day LIMIT 2) FROM emp
SELECT n, generate_series(300, 1, -1) FROM login ORDER BY n DESC LIMIT 700
SELECT * FROM (SELECT author, unnest(tags) FROM post ORDER BY author, day OFFSET 1 FETCH FIRST 3 ROWS WITH TIES) x ORDER BY 1, 2
SELECT count(*) FROM (SELECT author, unnest(tags) FROM post ORDER BY author DESC FETCH FIRST 2 ROWS WITH TIES) x
SELECT CASE WHEN id < 0 THEN 0 ELSE (SELECT generate_series(1, count(*)) FROM emp) END FROM emp

-- Algebra hides no overflow.
SELECT count(*) FROM emp WHERE id + 2147483647 > 0
SELECT count(*) FROM emp WHERE id * 2147483647 = 5
SELECT count(*) FROM emp WHERE -2147483647 - id < 0
SELECT count(*) FROM emp WHERE -(id - 2147483647 - 2) > 0
SELECT sum(id + 2147483647) FROM emp
SELECT id + 2147483647 + -2147483647 FROM emp
SELECT count(*) FROM emp WHERE abs(id - 2147483647 - 2) > 0
SELECT count(*) FROM emp WHERE hired + 2147483647 > '2000-01-01'
SELECT count(*) FROM emp WHERE (id * 10000)::smallint > 0

-- Recursion.
WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM b WHERE n < 3), b(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM a WHERE n < 3) SELECT * FROM a
WITH RECURSIVE a AS (SELECT * FROM b), b AS (SELECT * FROM c), c AS (SELECT * FROM a) SELECT * FROM a
WITH RECURSIVE a(n) AS (SELECT * FROM b UNION ALL SELECT n + 1 FROM a WHERE n < 4), b(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM b WHERE n < 2) SELECT * FROM a
WITH RECURSIVE r(n) AS (SELECT 1::numeric(3,0) UNION ALL SELECT (n + 1)::numeric(9,0) FROM r WHERE n < 3) SELECT * FROM r
WITH RECURSIVE r(n) AS (SELECT pay FROM emp UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r
WITH RECURSIVE r(t) AS (SELECT title FROM dept UNION ALL SELECT t || 'x' FROM r WHERE length(t) < 6) SELECT * FROM r
WITH RECURSIVE r(t, p, n) AS (SELECT title, pay, 1 FROM dept, emp UNION ALL SELECT (t || 'x')::varchar(12), CASE WHEN n > 1 THEN p ELSE coalesce(pay, p) END, n + 1 FROM r JOIN emp ON id = n WHERE n < 3) SELECT * FROM r
WITH RECURSIVE r AS (SELECT 1 n) MERGE INTO person p USING r ON p.n = r.n WHEN MATCHED THEN DELETE

-- A FULL JOIN that has, or is in, a correlated subquery.
SELECT x.id, y.id FROM emp x FULL JOIN dept y ON x.dept = y.id AND EXISTS (SELECT FROM emp WHERE boss = x.id)
SELECT id, (SELECT count(*) FROM emp x FULL JOIN dept y ON x.dept = y.id AND x.id < e.id) FROM emp e
SELECT id, (SELECT count(*) FROM (SELECT * FROM emp WHERE id < e.id) x FULL JOIN dept y ON x.dept = y.id) FROM emp e

-- AND and OR stop at the first operand that decides them, wherever they stand.
CREATE TABLE ratio (k int, x int, s text, CHECK (x = 0 OR 10 / x > 0))
INSERT INTO ratio SELECT * FROM (VALUES (1, 0, 'a'), (2, 2, '7'), (3, NULL, NULL), (4, 20 / 2, '1')) given
SELECT k, x <> 0 AND 10 / x > 1, x = 0 OR 10 / x > 1, s ~ '^\d+$' AND s::int > 3 AND k > 0, x > 0 AND k / 3 = 1, x > 0 OR k / 3 = 0 FROM ratio
SELECT k, k > 0 AND (x = 0 OR 10 / x > 1) AND (k = 1 OR s::int > 3 AND 10 / x > 0) FROM ratio
SELECT k FROM ratio WHERE NOT (x <> 0 AND 10 / x > 1) ORDER BY x = 0 OR 10 / x > 1, k
SELECT count(*) FILTER (WHERE x <> 0 AND 10 / x > 1), bool_and(x = 0 OR 10 / x > 1) FROM ratio
SELECT x, x <> 0 AND sum(k) / x > 0 FROM ratio GROUP BY x
SELECT k, x <> 0 AND (SELECT 10 / x FROM emp WHERE id = 1) > 1, k > 9 AND (SELECT id FROM emp WHERE id > k) > 0, k < 9 OR (SELECT id FROM emp) > 0 FROM ratio
SELECT k, x = 0 OR x = -1 OR x = -2 OR x = -3 OR x = -4 OR x = -5 OR x = -6 OR x = -7 OR x = -8 OR x = -9 OR x = -10 OR x = -11 OR x = -12 OR x = -13 OR x = -14 OR x = -15 OR x = -16 OR x = -17 OR x = -18 OR x = -19 OR x = -20 OR x = -21 OR x = -22 OR x = -23 OR x = -24 OR x = -25 OR x = -26 OR x = -27 OR x = -28 OR x = -29 OR x = -30 OR x = -31 OR x = -32 OR x = -33 OR x = -34 OR x = -35 OR x = -36 OR x = -37 OR x = -38 OR x = -39 OR x = -40 OR x = -41 OR x = -42 OR x = -43 OR x = -44 OR x = -45 OR x = -46 OR x = -47 OR x = -48 OR x = -49 OR x = -50 OR x = -51 OR x = -52 OR x = -53 OR x = -54 OR x = -55 OR x = -56 OR x = -57 OR x = -58 OR x = -59 OR x = -60 OR x = -61 OR x = -62 OR x = -63 OR x = -64 OR x = -65 OR x = -66 OR x = -67 OR x = -68 OR x = -69 OR x = -70 OR x = -71 OR x = -72 OR x = -73 OR x = -74 OR x = -75 OR x = -76 OR x = -77 OR x = -78 OR x = -79 OR x = -80 OR x = -81 OR x = -82 OR x = -83 OR x = -84 OR x = -85 OR x = -86 OR x = -87 OR x = -88 OR x = -89 OR x = -90 OR x = -91 OR x = -92 OR x = -93 OR x = -94 OR x = -95 OR x = -96 OR x = -97 OR x = -98 OR x = -99 OR 10 / x > 1 FROM ratio
UPDATE ratio SET x = 0, s = (x <> 0 AND 10 / x > 1)::text RETURNING *
SELECT k, CASE WHEN k <> 2 THEN (SELECT 10 / (k - 2)) END, row_number() OVER (ORDER BY k + 1) FROM ratio

-- A subquery tells 0 from -0 of its outer row wherever that shows.
CREATE TABLE zero AS SELECT * FROM (VALUES (1, 0::float8), (2, '-0'), (3, 0), (4, '-0')) given (k, f)
SELECT k, (SELECT nullif(f, 1)::text), (SELECT (f * 2)::text), (SELECT greatest(f, -1)::text), (SELECT max(f * id)::text FROM emp) FROM zero
SELECT k, (SELECT f::real::text WHERE f BETWEEN -1 AND 1), (SELECT ARRAY[f]::text), (SELECT abs(f)::text), (SELECT (f * 2)::int) FROM zero
SELECT k, EXISTS (SELECT FROM emp WHERE atan2(f, -id) > 0), EXISTS (SELECT FROM emp WHERE abs(score - f) < 1), (SELECT f * 2 = 0) FROM zero
SELECT k, CASE WHEN f::text = '0' THEN (SELECT count(*) FROM emp WHERE id > f + 1) END FROM zero

-- Outer rows that differ only in what a guard reads share the runs of its subquery.
CREATE TABLE spread AS SELECT n, n % 3 AS part FROM generate_series(1, 12) n
SELECT n, CASE WHEN n % 6 > 2 THEN (SELECT sum(60 / (id + part)) FROM emp WHERE id > part) END, CASE WHEN n % 3 > 0 THEN ARRAY(SELECT id / part FROM emp ORDER BY id DESC) END FROM spread
SELECT n, CASE WHEN n % 3 > 0 THEN 6 / part IN (SELECT boss * part FROM emp) END, n % 3 = 0 OR EXISTS (SELECT FROM emp WHERE id / part > 4) FROM spread
SELECT part, CASE WHEN sum(n) < 30 THEN (SELECT id / part FROM emp WHERE id = part) END FROM spread GROUP BY part
SELECT n, CASE WHEN n > 6 THEN (SELECT id + 1 FROM emp WHERE id > part) END FROM spread

-- A guard holds for a pattern that may be invalid, a cast that may not fit, and a further subquery.
CREATE TABLE pattern AS SELECT * FROM (VALUES (1, '%a%', 1), (2, '%\', 70000)) given (k, p, n)
SELECT k, k = 2 OR EXISTS (SELECT FROM emp WHERE lower(name) LIKE p), k = 2 OR EXISTS (SELECT FROM emp WHERE id = n::int2) FROM pattern
SELECT k, CASE WHEN k = 1 THEN (SELECT max(id) FROM emp WHERE id = (SELECT e.id FROM emp e WHERE e.id <= k)) END FROM pattern
SELECT k, k = 2 OR EXISTS (SELECT FROM emp WHERE id = n::int8 AND upper(name) NOT LIKE '%X%') FROM pattern

-- A function that gives rows counts, even if nothing reads its column.
SELECT count(*) FROM (SELECT generate_series(1, 3)) s
SELECT k FROM v WHERE k = 1 AND EXISTS (SELECT unnest(ARRAY[]::int[]))
-- The first rows by an index are those that the join keeps.
SELECT v.k FROM (SELECT 1) x LEFT JOIN v ON v.i = 0 ORDER BY v.k LIMIT 1
SELECT min(v.k) FROM (SELECT 1) x LEFT JOIN v ON v.i = 0
-- The cheaper condition comes first.
SELECT x FROM (SELECT 1 / (k - 2) AS x, k FROM v WHERE k < 4) s WHERE x <> 0 AND k <> 2
-- A subquery that reads no outer row is computed once for each execution.
SELECT k, (SELECT i FROM v WHERE k = 1), k IN (SELECT k + 1 FROM v WHERE k < 2) FROM v WHERE k < 4
SELECT k, (SELECT i FROM v WHERE k = 2), k IN (SELECT k + 1 FROM v WHERE k < 3) FROM v WHERE k < 4
SELECT 1 IN (1, 2), 'y' IN ('y', 'z')
SELECT 1 IN (3, 4), 'y' IN ('n', 'z')
-- A product with too many places fails only for the rows that are needed.
CREATE TABLE fine AS SELECT * FROM (VALUES (true, 1.5::numeric(20,12)), (false, 0.123456789012::numeric(20,12))) v (ok, a)
SELECT (sum(a * a) FILTER (WHERE ok))::float8 FROM fine
-- The arguments of set_config outlast their vectors.
SELECT set_config('kept.k1', repeat('x', 40) || g, false), set_config('kept.k3', repeat('y', 40) || g, false) FROM generate_series(1, 3) g
SELECT current_setting('kept.k1'), current_setting('kept.k3')
