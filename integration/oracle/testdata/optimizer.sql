-- What passes of the engine's optimizer have got wrong.
SELECT (SELECT sum(e.id) OVER () FROM dept LIMIT 1) FROM emp e
CREATE TABLE orders (id int, customer int, day date, state text)
INSERT INTO orders VALUES (1,1,'2026-01-01','new'), (2,1,'2026-01-02','paid'), (3,2,'2026-01-03','paid'), (4,2,'2026-01-04',NULL), (5,3,'2026-01-05','new')
SELECT id, EXISTS (SELECT 1 FROM orders p WHERE p.customer = o.customer AND p.state <> o.state) FROM orders o
SELECT id FROM orders o WHERE EXISTS (SELECT 1 FROM orders p WHERE p.customer = o.customer AND p.day < o.day AND p.state <> o.state)
DELETE FROM orders o WHERE NOT EXISTS (SELECT 1 FROM orders p WHERE p.customer = o.customer AND p.day < o.day AND p.state <> o.state)
SELECT id FROM orders
CREATE TABLE events (id int, seen timestamp)
INSERT INTO events VALUES (1,'2026-03-29 01:30'), (2,NULL)
SELECT id FROM events WHERE date_trunc('month', seen) <> '2026-03-02'
CREATE TABLE people (id int)
CREATE TABLE visits (person int, room int)
INSERT INTO people VALUES (1), (2), (3)
INSERT INTO visits VALUES (1,10), (1,11), (2,10)
SELECT DISTINCT id FROM (SELECT p.id FROM people p LEFT JOIN visits v ON v.person = p.id ORDER BY 1 LIMIT 2) s
SELECT count(*) FROM people p LEFT JOIN (SELECT person, unnest(array_agg(room)) FROM visits GROUP BY person) v ON v.person = p.id
CREATE TABLE items AS SELECT n, n % 10 AS grp FROM generate_series(1, 5000) n
SELECT bool_and(said = found) FROM (SELECT max(c) AS said, count(*) AS found FROM (SELECT grp, count(*) OVER (PARTITION BY grp) AS c FROM items WHERE random() < 0.5) a GROUP BY grp) b
CREATE TABLE sales (shop int, till int, amount int)
INSERT INTO sales VALUES (1,1,3), (1,2,4)
SELECT till, sum(amount) OVER (PARTITION BY shop, shop), sum(amount) OVER (PARTITION BY shop, till) FROM sales
-- Keys of a window that the engine takes for volatile.
SELECT id, count(*) OVER (PARTITION BY 60 / dept), rank() OVER (ORDER BY 7 % id DESC) FROM emp ORDER BY rank() OVER (ORDER BY 7 / id), 1 LIMIT 4
SELECT DISTINCT dept, sum(count(*)) OVER (PARTITION BY 60 / dept ORDER BY 9 / count(*)), generate_series(1, 2) FROM emp GROUP BY dept, boss
SELECT id, rank() OVER (ORDER BY (SELECT count(*) OVER () FROM emp x WHERE x.boss = e.id LIMIT 1)) FROM emp e
SELECT bool_and(n = m) FROM (SELECT n, row_number() OVER (ORDER BY r) AS m FROM (SELECT random() AS r, row_number() OVER (ORDER BY random()) AS n FROM items) a) b
-- Outer joins under filters.
SELECT * FROM (SELECT p.id, v.room FROM people p LEFT JOIN visits v ON v.person = p.id ORDER BY 2 NULLS FIRST LIMIT 1) s WHERE room < 20
SELECT * FROM people p LEFT JOIN (SELECT a.id, v.room FROM people a LEFT JOIN visits v ON a.id <> v.person) s ON p.id <> s.id WHERE s.room IS NULL
SELECT v.room FROM visits v RIGHT JOIN people p ON p.id BETWEEN 5 AND v.room WHERE v.room IS NULL
-- The joins on inequalities that the engine keeps for over a thousand rows.
CREATE TABLE spans AS SELECT n, nullif(n % 97, 5) AS lo, nullif(n % 89, 7) + 90 AS hi, nullif(n % 3, 0) AS kind FROM generate_series(1, 1100) n
SELECT count(*), count(b.n), sum(a.n - b.n) FROM spans a LEFT JOIN spans b ON a.lo > b.hi AND a.hi < b.lo + 10
SELECT count(*), count(a.n), sum(a.n - b.n) FROM spans a RIGHT JOIN spans b ON a.lo >= b.hi AND a.n < b.n AND a.kind <> b.kind AND (a.n + b.n) % 2 = 0
SELECT count(*), sum(n) FROM spans a WHERE NOT EXISTS (SELECT FROM spans b WHERE a.lo > b.hi AND a.n < b.n AND a.kind <> b.kind)
-- Each call of a volatile function is made, and made once.
SELECT sum(random()) = sum(random()) FROM items
SELECT count(*) BETWEEN 1000 AND 1500 FROM items WHERE random() < 0.5 AND random() < 0.5
SELECT count(DISTINCT r) FROM (SELECT id, random() AS r FROM people) p JOIN items ON grp = id
SELECT bool_and(k) FROM (SELECT random() < 0.5 AS k, count(*) FROM items GROUP BY 1) g WHERE k
-- A frame that ends before the current row, or at its last peer.
SELECT sum(c), sum(s) FROM (SELECT count(*) OVER w AS c, sum(n) OVER w AS s FROM items WINDOW w AS (ORDER BY n / 700 DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) x
SELECT id, rank() OVER w, first_value(dept) OVER w, last_value(dept) OVER w, nth_value(dept, 3) OVER w, array_agg(dept) OVER w, string_agg(dept::text, ',') OVER w, jsonb_agg(dept) OVER w FROM emp WINDOW w AS (ORDER BY dept NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND 10 PRECEDING)
SELECT id, last_value(hired) OVER w, max(tags) OVER w, sum(score) OVER w FROM emp WINDOW w AS (ORDER BY hired DESC RANGE BETWEEN UNBOUNDED PRECEDING AND '1 year' PRECEDING)
CREATE TABLE ties AS SELECT n, nullif(n % 3, 2) AS g, nullif(n * 7 % 4, 3) AS y FROM generate_series(1, 48) n
SELECT n, count(*) OVER (PARTITION BY g ORDER BY y DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 0 PRECEDING) FROM ties WHERE n % 4 = 2
SELECT n, count(*) OVER (ORDER BY y RANGE BETWEEN UNBOUNDED PRECEDING AND 0 PRECEDING) FROM ties WHERE n % 12 = 3
SELECT n, count(*) OVER (ORDER BY y RANGE BETWEEN UNBOUNDED PRECEDING AND 0 PRECEDING) FROM ties WHERE n % 6 = 0

-- A block with no FROM, whose WHERE always holds, around a correlated subquery.
SELECT id, (SELECT (SELECT title FROM dept WHERE dept.id = emp.dept) WHERE true) FROM emp
SELECT id, l.* FROM emp, LATERAL (SELECT (SELECT title FROM dept WHERE dept.id = emp.dept) WHERE id = id OR true) l
SELECT id, CASE WHEN id = id OR true THEN (SELECT (SELECT budget + 1 FROM dept WHERE dept.id = emp.dept)) END FROM emp
