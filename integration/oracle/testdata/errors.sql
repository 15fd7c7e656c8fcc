SELEC 1
SELECT 1 +
SELECT 'é', nope
SELECT * FROM nope
SELECT * FROM nope.emp
SELECT nam FROM emp
SELECT emp.nope FROM emp
SELECT x.id FROM emp
SELECT emp.id FROM emp e
SELECT x.* FROM emp
SELECT id FROM emp, dept
SELECT * FROM emp, emp
SELECT *
SELECT * FROM emp e(a, b, c, d, e, f, g, h, i)
SELECT * FROM emp e, (SELECT e.id) x
SELECT * FROM emp e RIGHT JOIN LATERAL (SELECT e.id) x ON true
SELECT * FROM emp a, emp b JOIN emp c ON a.id = c.id
SELECT * FROM emp JOIN dept USING (nope)
SELECT * FROM emp JOIN dept USING (id, id)
SELECT * FROM emp JOIN dept ON 1
SELECT e.id FROM (emp e JOIN dept d ON true) j
SELECT * FROM emp WHERE id
SELECT * FROM emp WHERE id = 1 AND name
SELECT NOT id FROM emp
SELECT id IS TRUE FROM emp
SELECT id + name FROM emp
SELECT id = name FROM emp
SELECT id + 'x' FROM emp
SELECT hired > 'someday' FROM emp
SELECT id IN (1, 'x') FROM emp
SELECT id IN (1, name) FROM emp
SELECT nope(1)
SELECT length(1)
SELECT upper()
SELECT '1' + '2'
SELECT 1::nope
SELECT hired::int FROM emp
SELECT 'x'::int
SELECT name::int FROM emp
SELECT 1 / 0
SELECT id / 0 FROM emp
SELECT id % (id - id) FROM emp
SELECT pay / (id - id) FROM emp
SELECT score / 0 FROM emp
SELECT 2147483647 + id FROM emp
SELECT l * l * l FROM v
SELECT (id * 10000)::smallint FROM emp
SELECT pay::numeric(4,2) FROM emp
SELECT CASE WHEN id > 1 THEN 1 ELSE name END FROM emp
SELECT CASE WHEN id THEN 1 END FROM emp
SELECT coalesce(id, name) FROM emp
SELECT coalesce(id, 'x') FROM emp
SELECT greatest(id, hired) FROM emp
SELECT ARRAY[]
SELECT ARRAY[1, true]
SELECT id[1] FROM emp
SELECT tags[name] FROM emp
SELECT (id).x FROM emp
SELECT id = ANY (id) FROM emp
SELECT (1, 2) = (1, 2, 3)
SELECT (SELECT 1, 2)
SELECT 1 IN (SELECT 1, 2)
SELECT (1, 2) IN (SELECT 1)
SELECT id IN (SELECT name FROM emp) FROM emp
SELECT name, count(*) FROM emp
SELECT name FROM emp GROUP BY dept
SELECT dept FROM emp GROUP BY dept ORDER BY name
SELECT dept FROM emp GROUP BY dept HAVING pay > 0
SELECT id FROM emp GROUP BY id + 1
SELECT (SELECT e.name) FROM emp e GROUP BY dept
SELECT * FROM emp WHERE count(*) > 1
SELECT * FROM emp JOIN dept ON sum(pay) > 1
^SELECT count(*) FROM emp GROUP BY 1
SELECT 1 FROM emp GROUP BY count(*)
SELECT sum(count(*)) FROM emp
SELECT sum(rank() OVER ()) FROM emp
SELECT sum(name) FROM emp
SELECT count() FROM emp
SELECT upper(DISTINCT name) FROM emp
SELECT upper(name) OVER () FROM emp
SELECT abs(id) FILTER (WHERE true) FROM emp
SELECT grouping(name) FROM emp GROUP BY dept
SELECT array_agg(DISTINCT id ORDER BY name) FROM emp
SELECT rank() FROM emp
SELECT * FROM emp WHERE rank() OVER () = 1
SELECT rank() OVER nope FROM emp
SELECT sum(rank() OVER ()) OVER () FROM emp
SELECT rank() OVER (w PARTITION BY id) FROM emp WINDOW w AS (ORDER BY id)
SELECT count(DISTINCT id) OVER () FROM emp
SELECT sum(id) OVER (ROWS -1 PRECEDING) FROM emp
SELECT sum(id) OVER (ROWS id PRECEDING) FROM emp
SELECT sum(id) OVER (RANGE 1 PRECEDING) FROM emp
SELECT sum(id) OVER (ORDER BY name RANGE 1 PRECEDING) FROM emp
SELECT sum(id) OVER (GROUPS 1 PRECEDING) FROM emp
SELECT id FROM emp ORDER BY 2
SELECT id FROM emp ORDER BY 'x'
SELECT id a, name a FROM emp ORDER BY a
SELECT id FROM emp GROUP BY 0
SELECT DISTINCT id FROM emp ORDER BY name
SELECT DISTINCT ON (id) name FROM emp ORDER BY name
SELECT j FROM v ORDER BY j
SELECT DISTINCT j FROM v
SELECT j FROM v GROUP BY j
SELECT j = j FROM v
SELECT id FROM emp LIMIT -1
SELECT id FROM emp OFFSET -1
SELECT id FROM emp LIMIT id
SELECT id FROM emp LIMIT 'x'
SELECT id FROM emp LIMIT true
SELECT 1 UNION SELECT 1, 2
SELECT id FROM emp UNION SELECT name FROM emp
SELECT 1 UNION SELECT 'x'
SELECT id FROM emp UNION SELECT 1 ORDER BY id + 1
VALUES (1), (1, 2)
VALUES (1), (true)
VALUES (DEFAULT)
WITH a AS (SELECT 1), a AS (SELECT 2) SELECT 1
WITH a(x, y) AS (SELECT 1) SELECT 1
WITH a AS (SELECT * FROM a) SELECT 1
WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM a) SELECT * FROM a
^WITH RECURSIVE a AS (SELECT * FROM a) SELECT 1
^WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT x.n FROM a x, a y) SELECT * FROM a
^WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT max(n) FROM a) SELECT * FROM a
^WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT id FROM emp LEFT JOIN a ON true) SELECT * FROM a
SELECT * FROM emp WHERE generate_series(1, 2) = 1
SELECT CASE WHEN id > 1 THEN generate_series(1, 2) END FROM emp
^SELECT sum(generate_series(1, 2))
SELECT $1
SELECT name COLLATE "nope" FROM emp
SELECT id COLLATE "C" FROM emp
SELECT $2x
SELECT concat('a', VARIADIC ARRAY['b'])
SELECT upper(VARIADIC ARRAY['b'])
ANALYZE emp (id, nope)
VACUUM ANALYZE emp (nope)
CREATE TABLE flags (b boolean DEFAULT 2 IN (2, 3))
SELECT count(*) FROM emp FOR UPDATE
SELECT * FROM emp FOR UPDATE OF nope
SELECT * FROM emp e LEFT JOIN dept d ON d.id = e.dept FOR UPDATE
INSERT INTO nope VALUES (1)
INSERT INTO none VALUES (1, 'a', 2)
INSERT INTO none (a, b) VALUES (1)
INSERT INTO none (a, a) VALUES (1, 2)
INSERT INTO none (nope) VALUES (1)
INSERT INTO none VALUES ('x')
INSERT INTO none VALUES (true)
INSERT INTO none VALUES (1), (1, 'a')
INSERT INTO none SELECT name FROM emp
INSERT INTO none SELECT 1, 'a', 2
INSERT INTO none VALUES (a)
INSERT INTO none VALUES (count(*))
INSERT INTO none VALUES (3000000000)
INSERT INTO dept (title) VALUES ('much too long a title')
INSERT INTO dept (code) SELECT name || 'xx' FROM emp
INSERT INTO none VALUES (1) RETURNING nope
INSERT INTO none VALUES (1) RETURNING count(*)
UPDATE emp SET nope = 1
UPDATE emp SET id = name
UPDATE emp SET id = 1, id = 2
UPDATE emp SET id = max(id)
UPDATE emp SET (id, name) = (1, 'a', 2)
UPDATE emp SET (id, name) = (SELECT 1)
UPDATE emp SET pay = pay * 1000
UPDATE emp SET id = 1 FROM emp
UPDATE emp e SET id = 1 WHERE emp.id = 1
DELETE FROM emp WHERE nope
DELETE FROM emp WHERE 1 / (id - 6) = 0
MERGE INTO emp e USING dept d ON e.dept = d.id WHEN MATCHED THEN DELETE WHEN MATCHED AND true THEN DELETE
MERGE INTO emp e USING dept d ON e.dept = d.id WHEN NOT MATCHED THEN INSERT (id) VALUES (e.id)
MERGE INTO dept d USING emp e ON e.dept = d.id WHEN MATCHED THEN UPDATE SET budget = 1
SELECT * FROM emp
SELECT * FROM dept
SELECT * FROM none
