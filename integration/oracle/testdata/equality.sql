-- Types whose equality and order are not those of their bytes.
CREATE TABLE doc (id int, d jsonb, side int)
INSERT INTO doc VALUES (1,'{"a": 1}',0), (2,'{"a": 1.0}',0), (3,'{"a": 1.00}',1), (4,'10',0), (5,'9',1), (6,'9.50',0), (7,'9.5',1), (8,'[]',0), (9,'null',1), (10,NULL,0), (11,NULL,1), (12,'"b"',0), (13,'"ab"',0), (14,'[1, 2]',1), (15,'[3]',0), (16,'-2',0), (17,'-10.5',1), (18,'-10.55',1), (19,'true',0), (20,'false',1), (21,'{"b": 0, "aa": 0}',0), (22,'{"c": []}',1), (23,'{}',0), (24,'[[]]',0), (25,'0.0',0), (26,'0',0), (27,'-0.01',0), (28,'""',0), (29,'[3.0]',0), (30,'{"a": 1}',0)
SELECT count(DISTINCT d) FROM (VALUES ('{"a": 1}'::jsonb), ('{"a": 1.0}')) v(d)
SELECT count(DISTINCT d), count(DISTINCT ARRAY[d]), count(DISTINCT ROW(d, side)), count(DISTINCT d) FILTER (WHERE side = 0) FROM doc
SELECT id, d FROM doc ORDER BY d, id
SELECT id FROM doc ORDER BY d DESC NULLS LAST, id LIMIT 12 OFFSET 2
SELECT id FROM doc ORDER BY ARRAY[d, '1'], id
SELECT id FROM doc ORDER BY ROW(side, d), id
SELECT count(*) FROM (SELECT id FROM doc WHERE id < 8 ORDER BY d DESC FETCH FIRST 1 ROW WITH TIES) x
SELECT min(id), count(*) FROM doc GROUP BY d
SELECT min(id), count(*) FROM doc GROUP BY ARRAY[d], ROW(d)
SELECT min(id), count(*), d IS NULL, jsonb_typeof(d), grouping(d, side) FROM doc GROUP BY CUBE (d, side)
SELECT d -> 'a' = '1', count(*) FROM doc GROUP BY d -> 'a' HAVING count(*) > 1 ORDER BY d -> 'a'
SELECT d, count(*) FROM doc WHERE id IN (4, 5, 8, 9, 10, 11, 12) GROUP BY d ORDER BY 1
SELECT count(*) FROM (SELECT DISTINCT d FROM doc) x
SELECT count(*) FROM (SELECT DISTINCT side, ARRAY[d], 1 FROM doc) x
SELECT DISTINCT d FROM doc WHERE id IN (4, 5, 8, 9, 10, 11, 12) ORDER BY d DESC LIMIT 4
SELECT DISTINCT ON (d) id, d FROM doc ORDER BY d, id DESC
SELECT DISTINCT ON (side) side, id FROM doc WHERE d IS NOT NULL ORDER BY side, d DESC, id
SELECT count(*) FROM (SELECT DISTINCT jsonb_array_elements('[1, 1.0, 2, [2], [2.0]]')) x
SELECT count(*) FROM (SELECT 1 FROM doc GROUP BY jsonb_array_elements('[1, 1.0, 2]')) x
SELECT jsonb_array_elements('[10, 9, "a", null]') ORDER BY 1
SELECT id, count(*) OVER (PARTITION BY d), rank() OVER (ORDER BY d), count(*) OVER (ORDER BY d DESC GROUPS 1 PRECEDING) FROM doc
SELECT count(*) FROM (SELECT d FROM doc WHERE side = 0 UNION SELECT d FROM doc WHERE side = 1) x
SELECT count(*) FROM (SELECT d FROM doc WHERE side = 0 INTERSECT SELECT d FROM doc WHERE side = 1) x
SELECT count(*) FROM (SELECT d FROM doc WHERE side = 0 INTERSECT ALL SELECT d FROM doc WHERE id > 2) x
SELECT count(*) FROM (SELECT d, 1 FROM doc WHERE side = 0 EXCEPT SELECT d, 1 FROM doc WHERE side = 1) x
SELECT count(*) FROM (SELECT ARRAY[d] FROM doc WHERE side = 0 EXCEPT ALL SELECT ARRAY[d] FROM doc WHERE side = 1) x
SELECT '10'::jsonb UNION SELECT '9' UNION SELECT '9' ORDER BY 1
SELECT id, (SELECT count(*) FROM (SELECT a.d UNION SELECT '9.500') x) FROM doc a
SELECT a.id, b.id FROM doc a JOIN doc b USING (d)
SELECT a.id, b.id FROM doc a FULL JOIN doc b ON a.d = b.d AND a.side < b.side
SELECT id, d IN (SELECT d FROM doc WHERE side = 1 AND d IS NOT NULL), d IN ('9.500', '{"a": 1.000}'), d IS DISTINCT FROM '0.00', d = ANY (ARRAY['[3.00]'::jsonb]) FROM doc
SELECT id, greatest(d, '9.7'), least(d, '9.7', NULL), nullif(d, '9.500'), CASE d WHEN '0.000' THEN 1 END FROM doc
SELECT array_agg(id ORDER BY d, id), min(ARRAY[d]) FILTER (WHERE id IN (4, 5)), max(ARRAY[d]) FILTER (WHERE id IN (4, 5)), max(ARRAY[d]) FILTER (WHERE false) FROM doc
SELECT jsonb_array_length(jsonb_agg(DISTINCT d)), cardinality(array_agg(DISTINCT d)), jsonb_agg(DISTINCT d) FILTER (WHERE id IN (4, 5, 8, 9, 12)) FROM doc
SELECT mode() WITHIN GROUP (ORDER BY d) = '{"a": 1}', percentile_disc(0.3) WITHIN GROUP (ORDER BY d) FILTER (WHERE id <> 26) FROM doc
WITH RECURSIVE r(d) AS (SELECT '[[1.5], [1.5, [2]]]'::jsonb UNION SELECT e FROM r, jsonb_array_elements(CASE jsonb_typeof(d) WHEN 'array' THEN d END) e) SELECT * FROM r
!WITH RECURSIVE r(d) AS (SELECT '1'::jsonb UNION SELECT '1.0' FROM r) SELECT * FROM r

CREATE VIEW span AS SELECT * FROM (VALUES (1, interval '1 month -1 day'), (2, '29 days'), (3, '1 month'), (4, '720 hours'), (5, '1 day -50 hours'), (6, '-26 hours'), (7, '0'), (8, '-1 month 30 days'), (9, '28 days 23:00'), (10, NULL), (11, '-1 day -2 hours')) v(id, i)
SELECT min(id), count(*) FROM span GROUP BY i
SELECT min(id), count(*) FROM span GROUP BY ARRAY[i], ROW(i, 1)
SELECT count(DISTINCT i), count(DISTINCT ARRAY[i]), count(DISTINCT ROW(i)), cardinality(array_agg(DISTINCT i)), min(i) = '-26 hours', max(i) = '30 days', array_agg(id ORDER BY i, id) FROM span
SELECT id FROM span ORDER BY i, id
SELECT id, i FROM span ORDER BY ARRAY[i] DESC, id LIMIT 6
SELECT DISTINCT ON (i) id, i FROM span ORDER BY i, id DESC
SELECT id, i, count(*) OVER (PARTITION BY i), rank() OVER (ORDER BY i) FROM span
SELECT count(*) FROM (SELECT i FROM span WHERE id % 2 = 0 INTERSECT SELECT i FROM span WHERE id % 2 = 1) x
SELECT count(*) FROM (SELECT i FROM span UNION SELECT '-1 month 59 days') x
SELECT a.id, b.id, a.i, b.i FROM span a JOIN span b ON a.i = b.i
SELECT a.id, b.id, a.i, b.i FROM span a JOIN span b ON a.i IS NOT DISTINCT FROM b.i
SELECT id, i IN (SELECT i FROM span WHERE id IN (1, 5)), i IN ('29 days', '0'), greatest(i, '28 days 23:30') FROM span
SELECT min(ARRAY[i]), max(ARRAY[i]), min(i), max(i), percentile_disc(0.5) WITHIN GROUP (ORDER BY i), array_agg(i ORDER BY i) FROM span WHERE id IN (4, 5, 8, 9)
SELECT id, max(i) OVER (ORDER BY id ROWS 1 PRECEDING), least(ARRAY[i], ARRAY[interval '28 days 23:30']) FROM span WHERE id IN (4, 5, 8, 9)
SELECT a.id, (SELECT b.id FROM span b WHERE b.id <= a.id ORDER BY b.i DESC NULLS LAST, b.id DESC LIMIT 1), a.i > ANY (SELECT i FROM span WHERE id IN (9, 4)) FROM span a
SELECT id, ARRAY(SELECT i * dept.id FROM dept ORDER BY dept.id DESC), EXISTS (SELECT FROM dept WHERE dept.id = extract(day FROM i) + 10), 30 IN (SELECT extract(day FROM i)) FROM span
SELECT id, x FROM span, generate_series(timestamp '2024-01-31', '2024-03-01', i) x WHERE id < 5
SELECT id, i FROM span WHERE i IN ('29 days', '0')
SELECT id, (SELECT i::text), (SELECT date '2024-02-01' + i FROM dept WHERE dept.id = 10) FROM span
SELECT id, x FROM span, LATERAL (SELECT extract(day FROM i) x FROM dept WHERE dept.id = 10) l
SELECT id, array_agg(i ORDER BY i) FROM span GROUP BY id

CREATE TABLE zero (id int, f float8)
INSERT INTO zero VALUES (1, '-0'), (2, 0), (3, 'NaN'), (4, '-NaN'), (5, 1), (6, '-0')
SELECT id, f FROM zero ORDER BY f, id
SELECT id, f FROM zero ORDER BY f, id LIMIT 2
SELECT id, ARRAY[f], f::real FROM zero ORDER BY 2, 3, 1
SELECT DISTINCT ON (f) id, f FROM zero ORDER BY f, id
SELECT id, f, rank() OVER (ORDER BY f), count(*) OVER (PARTITION BY f), first_value(f) OVER (ORDER BY f, id) FROM zero
SELECT min(id), count(*) FROM zero GROUP BY f
SELECT f FROM zero WHERE id = 1 GROUP BY f
SELECT array_agg(f ORDER BY f), array_agg(f ORDER BY f, id), min(f), max(f), percentile_disc(0) WITHIN GROUP (ORDER BY f), count(DISTINCT f) FROM zero WHERE id IN (1, 6)
SELECT a.id, b.id, a.f, b.f FROM zero a JOIN zero b ON a.f = b.f
SELECT id, f FROM zero WHERE f = 0
SELECT id, (SELECT f::text FROM dept WHERE dept.id = 10) FROM zero
