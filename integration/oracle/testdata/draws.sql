-- Values are drawn in the order of the result, and only for its rows.
CREATE TABLE source AS SELECT md5(n::text) AS m FROM generate_series(1, 300000) n
CREATE TABLE ranked (id bigint GENERATED ALWAYS AS IDENTITY, m text)
INSERT INTO ranked (m) SELECT m FROM source ORDER BY m
SELECT count(*) FROM (SELECT id, row_number() OVER (ORDER BY m) AS r FROM ranked) x WHERE id <> r
CREATE SEQUENCE s
SELECT nextval('s'), name FROM emp ORDER BY name DESC
SELECT nextval('s'), name FROM emp ORDER BY name DESC LIMIT 2
SELECT nextval('s'), name FROM emp ORDER BY name LIMIT 2 OFFSET 1
SELECT nextval('s'), name FROM emp ORDER BY name OFFSET 4
SELECT nextval('s') FROM generate_series(1, 10000) LIMIT 3
SELECT nextval('s') + id, CASE WHEN id > 1 THEN nextval('s') * 0 + 6 / (id - 1) END FROM emp WHERE id = 1 ORDER BY id
SELECT DISTINCT ON (dept) dept, nextval('s') FROM emp ORDER BY dept, id
SELECT dept, nextval('s'), count(*), rank() OVER (ORDER BY count(*)) FROM emp GROUP BY dept ORDER BY dept DESC
SELECT id, nextval('s'), unnest(tags) FROM emp WHERE id < 6 ORDER BY id DESC LIMIT 2
SELECT nextval('s'), generate_series(1, 5) LIMIT 2
SELECT nextval('s') + (SELECT dept.id FROM dept WHERE dept.id = dept), name FROM emp ORDER BY name DESC
SELECT nextval('s') AS n FROM emp ORDER BY n DESC LIMIT 2
SELECT count(*) FROM (SELECT n - lag(n) OVER (ORDER BY m) AS step FROM (SELECT nextval('s') AS n, m FROM source WHERE m < '4' ORDER BY m) x) y WHERE step <> 1
SELECT ARRAY(SELECT nextval('s') * 10 + id FROM emp ORDER BY name DESC)
SELECT sum(nextval('s')) FILTER (WHERE id > 4) FROM emp
SELECT nextval('s'), CASE WHEN id > 9 THEN nextval('s') END FROM emp ORDER BY id

-- A column that nothing reads is computed too.
SELECT count(*) FROM (SELECT nextval('s') FROM emp) x
WITH w AS (SELECT id, nextval('s') FROM emp) SELECT max(id) FROM w
SELECT count(*) FROM (SELECT nextval('s') UNION ALL SELECT 1) x
SELECT 1 FROM nextval('s')
SELECT count(*) FROM (VALUES (nextval('s')), (nextval('s'))) x
SELECT count(*) FROM (SELECT sum(nextval('s')) FROM emp) x
SELECT nextval('s')
SELECT 1 FROM (SELECT setval('s', 500)) x
SELECT nextval('s')

-- One call is one draw.
SELECT 7 % (SELECT nextval('s')), nullif((SELECT 1), 2)
SELECT nullif((SELECT nextval('s')), 0)
SELECT nextval('s') IN (1, 2, 3), nextval('s')::float8 * 2
SELECT nextval('s')
INSERT INTO ranked (m) SELECT name FROM emp ORDER BY name DESC LIMIT 3 RETURNING *
CREATE TABLE numbered AS SELECT nextval('s') AS n, name FROM emp ORDER BY name DESC
SELECT * FROM numbered

-- The calls of one row come before those of the next.
SELECT nextval('s'), currval('s') + id, nextval('s'), lastval(), random() < 2, pg_sleep(0) FROM emp ORDER BY id DESC
SELECT setval('s', boss * 100), nextval('s') FROM emp ORDER BY id
CREATE TABLE twice (a bigint DEFAULT nextval('s'), n int, b bigint DEFAULT nextval('s'))
INSERT INTO twice (n) SELECT id FROM emp ORDER BY id DESC
INSERT INTO twice (n) VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (0)
SELECT * FROM twice

CREATE SEQUENCE other
!SELECT coalesce(id, (SELECT setval('other', 9))) FROM emp
!SELECT (SELECT nextval('other') WHERE id > 0) FROM emp
!SELECT n FROM emp, LATERAL setval('other', id) n WHERE id = 2
!SELECT nextval('other') IN (SELECT id FROM dept) FROM emp
!SELECT (SELECT setval('other', 9)) FROM none
!DELETE FROM numbered USING emp RETURNING nextval('other')
!INSERT INTO numbered VALUES (1) ON CONFLICT DO NOTHING RETURNING nextval('other')
SELECT (SELECT setval('other', 9))
UPDATE twice SET a = (SELECT nextval('other')) WHERE a = (SELECT min(a) FROM twice) RETURNING a, nextval('other')
