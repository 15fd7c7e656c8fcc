-- DISTINCT sorts.
SELECT string_agg(DISTINCT x, ','), array_agg(DISTINCT x) FROM (VALUES ('e'), ('c'), ('z'), ('a'), ('c')) v(x)
SELECT array_agg(DISTINCT pay), array_agg(DISTINCT hired), json_agg(DISTINCT dept), jsonb_agg(DISTINCT score), array_agg(DISTINCT dept ORDER BY dept DESC), array_agg(DISTINCT boss ORDER BY boss NULLS FIRST) FROM emp
SELECT dept, string_agg(DISTINCT md5(name), name), json_object_agg(DISTINCT name, boss), json_object_agg(DISTINCT name, boss ORDER BY boss DESC) FROM emp GROUP BY dept
SELECT string_agg(DISTINCT initcap(name), '-' ORDER BY initcap(name) DESC) FILTER (WHERE id > 1), array_agg(DISTINCT ROW(dept, boss)), string_agg(DISTINCT name::bytea, ',') FROM emp
SELECT array_agg(DISTINCT a), string_agg(DISTINCT b, ',') FROM none
SELECT md5(string_agg(DISTINCT md5((n % 5000)::text), '')) FROM generate_series(1, 20000) n
SELECT array_agg(DISTINCT floor(random() * 4)::int) FROM generate_series(1, 500)
SELECT percentile_disc(0) WITHIN GROUP (ORDER BY floor(random() * 20)), percentile_cont(1) WITHIN GROUP (ORDER BY floor(random() * 20)) FROM generate_series(1, 2000)
~SELECT sum(DISTINCT pay ORDER BY pay), avg(DISTINCT score ORDER BY score), count(DISTINCT initcap(name) ORDER BY initcap(name)), max(name ORDER BY id) FROM emp

-- FILTER guards the arguments.
CREATE TABLE sale (total int, units int, price numeric(6,2), code text)
INSERT INTO sale VALUES (10, 0, 1.50, 'x'), (20, 2, 2.25, '7'), (9, 3, 4, '8'), (5, NULL, NULL, NULL)
SELECT sum(total / units) FILTER (WHERE units <> 0) FROM sale
~SELECT avg(price / units) FILTER (WHERE units > 0), sum(price * (total / units)) FILTER (WHERE units > 0), stddev(total / units) FILTER (WHERE units > 0), corr(total / units, total) FILTER (WHERE units > 0) FROM sale
SELECT array_agg(code::int ORDER BY total / units) FILTER (WHERE code <> 'x'), count(DISTINCT code::int) FILTER (WHERE code <> 'x'), string_agg(code, (1 / units)::text) FILTER (WHERE units > 0) FROM sale
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total / units) FILTER (WHERE units > 0), mode() WITHIN GROUP (ORDER BY code::int) FILTER (WHERE units > 0) FROM sale
SELECT total, sum(total / units) FILTER (WHERE units <> 0) OVER (ORDER BY total), array_agg(code::int) FILTER (WHERE code <> 'x') OVER (ORDER BY total) FROM sale
SELECT units, sum(total / units) FILTER (WHERE units <> 0) FROM sale GROUP BY ROLLUP (units)
SELECT sum(sum(total) / units) FILTER (WHERE units <> 0) OVER () FROM sale GROUP BY units
SELECT sum((SELECT total / units)) FILTER (WHERE units <> 0) FROM sale
SELECT sum(total / units) FILTER (WHERE units IN (SELECT id FROM emp)) FROM sale
SELECT sum(total / units) FILTER (WHERE total > 0) FROM sale
~SELECT avg(7) FILTER (WHERE random() < 0.5) FROM generate_series(1, 1000)

-- A primary key determines the other columns.
CREATE TABLE customer (id int PRIMARY KEY, city text, notes json, extra jsonb)
INSERT INTO customer VALUES (1, 'Oslo', '{"a":1}', '1.0'), (2, 'Oslo', NULL, '[]')
CREATE TABLE line (bill int, n int, item text UNIQUE, PRIMARY KEY (bill, n))
INSERT INTO line VALUES (1, 1, 'a'), (1, 2, 'b')
SELECT id, city, count(*) FROM customer GROUP BY id
SELECT c.*, count(l.n), (SELECT upper(c.city)) FROM customer c LEFT JOIN line l ON l.bill = c.id GROUP BY c.id HAVING city <> '' ORDER BY city, id
SELECT city, n, count(*), rank() OVER (PARTITION BY city ORDER BY id) FROM customer, line GROUP BY id, ROLLUP (n)
SELECT city, count(*) FROM customer GROUP BY id, ROLLUP (city)
SELECT item, e.id FROM emp e LEFT JOIN line ON e.id = n GROUP BY bill, n, e.id
SELECT item FROM line GROUP BY bill
SELECT n FROM line GROUP BY item
SELECT city FROM customer GROUP BY ROLLUP (id)
SELECT city FROM customer GROUP BY id + 0
SELECT b.city FROM customer a, customer b GROUP BY a.id
SELECT city FROM (SELECT * FROM customer) c GROUP BY id
SELECT grouping(city) FROM customer GROUP BY id

-- Two outputs are two keys.
SELECT k AS a, k AS b FROM (VALUES (2)) v(k) GROUP BY a, ROLLUP (b) ORDER BY 2
SELECT dept AS a, dept AS b, count(*) FROM emp GROUP BY GROUPING SETS ((1), (2))
SELECT dept + 1 AS a, dept + 1 AS b, count(*) FROM emp GROUP BY CUBE (a, b)
SELECT dept AS a, dept AS b, count(*) FROM emp GROUP BY ROLLUP (dept, a)
SELECT dept, dept, count(*) FROM emp GROUP BY 1, 2, dept

-- Floats that are not finite, and finite ones that overflow.
SELECT var_pop(x), stddev_pop(x) FROM (VALUES ('NaN'::float8)) v(x)
CREATE TABLE reading (g int, x float8, y float8)
INSERT INTO reading VALUES (1,'NaN',1), (2,'Infinity',1), (3,1,1), (3,'Infinity',2), (4,'-Infinity',1), (4,'Infinity',1), (5,1,'NaN'), (5,1,2), (6,1,2), (6,3,6), (6,'NaN',NULL), (7,NULL,NULL), (8,'Infinity','Infinity'), (8,1,1), (8,2,2), (9,4,4)
SELECT g, sum(x), avg(x), var_pop(x), var_samp(x), stddev_pop(x), stddev(x), sum(x::real), variance(x::real), sum(DISTINCT x) FROM reading GROUP BY g
SELECT g, regr_sxx(y, x), regr_syy(y, x), regr_sxy(y, x), covar_pop(y, x), covar_samp(y, x), regr_avgx(y, x), regr_avgy(y, x) FROM reading GROUP BY g
SELECT g, corr(y, x), regr_slope(y, x), regr_intercept(y, x), regr_r2(y, x), regr_slope(x, y), regr_r2(x, y) FROM reading GROUP BY g
SELECT g, var_pop(x) OVER (PARTITION BY g), sum(x) OVER (PARTITION BY g) FROM reading
SELECT sum(x) FROM (VALUES (1e308::float8), (1e308)) v(x)
SELECT avg(x) FROM (VALUES (1e308::float8), (1e308)) v(x)
SELECT sum(x) OVER () FROM (VALUES (-1e308::float8), (-1e308)) v(x)
SELECT sum(x) FROM (VALUES ('3e38'::real), ('3e38')) v(x)
SELECT var_pop(x) FROM (VALUES (1e200::float8), (-1e200)) v(x)
SELECT corr(x, x) FROM (VALUES (1e200::float8), (-1e200)) v(x)
SELECT sum(x + random()) FROM (VALUES (1e308::float8), (1e308)) v(x)
SELECT sum(random()) < 9, stddev(random()) < 1, abs(corr(random(), random())) <= 1 FROM emp

-- Frames whose offsets overflow.
SELECT count(*) OVER (ORDER BY n ROWS BETWEEN 9223372036854775807 FOLLOWING AND UNBOUNDED FOLLOWING) FROM generate_series(1, 3) n WHERE n = 1
SELECT n, count(*) OVER (ORDER BY n GROUPS BETWEEN 9223372036854775807 PRECEDING AND 1 FOLLOWING), sum(n) OVER (ORDER BY n ROWS 9223372036854775807 PRECEDING) FROM generate_series(1, 3) n
SELECT count(*) OVER (ORDER BY n ROWS BETWEEN 9223372036854775807 FOLLOWING AND UNBOUNDED FOLLOWING) FROM generate_series(1, 3) n
SELECT n, count(*) OVER (ORDER BY n RANGE BETWEEN 2 PRECEDING AND 2 FOLLOWING) FROM (VALUES (9223372036854775806), (9223372036854775807), (-9223372036854775807)) v(n)
SELECT n, count(*) OVER (ORDER BY n DESC RANGE BETWEEN 1 FOLLOWING AND 9223372036854775807 FOLLOWING) FROM generate_series(-3, 3) n

-- Aggregates that list their input keep its order.
SELECT md5(string_agg(m, '')) FROM (SELECT md5(n::text) m, n FROM generate_series(1, 20000) n ORDER BY 1) s LEFT JOIN dept ON dept.id > s.n
SELECT d.id, array_agg(e.name) FROM dept d, LATERAL (SELECT name FROM emp WHERE dept <= d.id ORDER BY name DESC LIMIT 3) e GROUP BY d.id
CREATE TABLE bag AS SELECT n, ARRAY(SELECT (n * k * 7919) % 1000 FROM generate_series(1, 40) k ORDER BY k) AS items FROM generate_series(1, 2500) n
SELECT count(*) FROM bag WHERE items <> (SELECT array_agg(i) FROM unnest(items) i)
SELECT count(*) FROM bag WHERE items <> ARRAY(SELECT i FROM unnest(items) i WHERE i >= 0)
SELECT count(*) FROM bag WHERE items <> ARRAY(SELECT unnest(items))
SELECT count(*) FROM bag WHERE items[1] <> (SELECT i FROM unnest(items) i LIMIT 1)
SELECT count(*) FROM (SELECT items, array_agg(i) AS again FROM bag, unnest(items) i GROUP BY n, items) x WHERE items <> again
SELECT count(*) FROM bag WHERE items <> ARRAY(SELECT i FROM (SELECT * FROM unnest(items) WITH ORDINALITY u(i, o) ORDER BY o) x)
SELECT count(*) FROM bag WHERE items[1] <> (SELECT i FROM (SELECT * FROM unnest(items) WITH ORDINALITY u(i, o) ORDER BY o DESC) x OFFSET 39)
SELECT count(*) FROM bag WHERE items[2] <> (SELECT unnest(items) LIMIT 1 OFFSET 1)
SELECT count(*) FROM bag WHERE items <> (SELECT array_agg(i) FROM (SELECT unnest(items) i) x)
SELECT count(*) FROM bag, LATERAL (SELECT i, row_number() OVER () AS place FROM unnest(items) i) x WHERE items[place] <> i
SELECT md5(string_agg(i::text, ',')) FROM bag, unnest(items) i
SELECT string_agg(w, '') FROM (VALUES ('c b'), ('z a')) v(s), regexp_split_to_table(s, ' ') w, generate_series(1, length(w) + 1)
SELECT array_agg(a * b) FROM generate_series(3, 1, -1) a, generate_series(a, 1, -1) b
SELECT name, (SELECT title FROM dept WHERE dept.id = dept) FROM (SELECT * FROM emp ORDER BY name DESC) e LIMIT 3
SELECT id, ARRAY(VALUES (id), (0), (-id)), ARRAY(SELECT id UNION ALL SELECT 0 UNION ALL (SELECT dept.id FROM dept ORDER BY 1 DESC) UNION ALL SELECT -id) FROM emp
SELECT count(*) FROM bag WHERE n <> (SELECT b.n FROM bag b WHERE b.n = bag.n UNION ALL SELECT 0 LIMIT 1)
SELECT count(*) FROM bag WHERE n <> (SELECT x FROM (VALUES (NULL), (n), (0), (-n)) v(x) WHERE x IS NOT NULL LIMIT 1)
SELECT count(*) FROM bag WHERE items <> (SELECT array_agg(items[41 - k]) FROM generate_series(40, 1, -1) k)
SELECT id, ARRAY(SELECT unnest(tags) FROM emp e WHERE e.id >= emp.id ORDER BY e.id DESC) FROM emp
SELECT md5(ARRAY(SELECT unnest(items) FROM bag WHERE n < 200 ORDER BY n DESC)::text), (SELECT md5(array_agg(i)::text) FROM (SELECT unnest(items) i FROM bag WHERE n < 200 ORDER BY n DESC LIMIT 5001) x)
SELECT id, ARRAY(SELECT jsonb_array_elements(jb) FROM v WHERE jsonb_typeof(jb) = 'array' AND k <= id) FROM emp
WITH w AS (SELECT 1 x UNION ALL SELECT 2) SELECT id, (SELECT array_agg(x * id) FROM w), (SELECT sum(x) FROM w), (SELECT x FROM w WHERE x < id OFFSET 1) FROM emp
SELECT * FROM generate_series(9, -3, -4) WITH ORDINALITY

-- Arguments that PostgreSQL reads once, or checks first.
SELECT id, ntile(n) OVER (ORDER BY id), ntile(dept / 10) OVER (PARTITION BY dept ORDER BY id) FROM emp, (SELECT count(*)::int n FROM dept) d
!SELECT ntile(id) OVER (ORDER BY id) FROM emp
SELECT id, sum(id) OVER (ORDER BY id RANGE (SELECT 1) PRECEDING), sum(id) OVER (ORDER BY hired RANGE (SELECT interval '1 year') PRECEDING), sum(id) OVER (ORDER BY pay RANGE (SELECT 900.5) PRECEDING) FROM emp
SELECT sum(id) OVER (ORDER BY id RANGE (SELECT NULL::int) PRECEDING) FROM emp
SELECT sum(id) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND (SELECT -1) FOLLOWING) FROM emp
SELECT percentile_cont(2) WITHIN GROUP (ORDER BY a) FROM none
^SELECT string_agg(DISTINCT title, ',' ORDER BY title::text) FROM dept
SELECT string_agg(DISTINCT title, ',' ORDER BY title DESC), string_agg(DISTINCT title::text, ',' ORDER BY title::text) FROM dept
^SELECT (SELECT percentile_disc(f) WITHIN GROUP (ORDER BY id) FROM (VALUES (0.5)) v(f) GROUP BY f) FROM emp
SELECT (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY id)) FROM emp
SELECT id, (SELECT array_agg(x) FROM (SELECT dept, generate_series(count(*), 1, -1) x, rank() OVER (ORDER BY dept) FROM emp e WHERE e.id <= emp.id GROUP BY dept ORDER BY dept DESC) y) FROM emp
SELECT id, x.* FROM emp, LATERAL (SELECT 'a', NULL, unnest(tags), generate_series(3, 1, -1) LIMIT 2) x
