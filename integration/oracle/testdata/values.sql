-- The clock is that of the transaction.
SELECT 'now'::timestamptz = now(), 'now'::timestamp = localtimestamp, 'now'::time = localtime, 'today'::date = current_date, 'tomorrow'::date - 'yesterday'::date
SELECT k, (CASE WHEN k > 0 THEN 'now' END)::timestamptz = now() FROM v
!SELECT '{now}'::timestamptz[]
-- A jsonb subscript is a key or a position by its value.
SELECT ('[10,20]'::jsonb)['1'], ('{"1":5}'::jsonb)[1], ('7'::jsonb)[0], ('[10,20]'::jsonb)[-1], ('[10,20]'::jsonb)[' 1'], ('[10]'::jsonb)[NULL], '[10,20]'::jsonb #> '{" 1"}'
SELECT k, jb['b']['1'], jb[k], jb[s], jb[t], jb[1][0], jb[c] FROM v
^SELECT jb[l] FROM v
^SELECT jb[1.0] FROM v
-- bpchar without a length keeps its trailing spaces, which comparisons ignore.
SELECT 'a  '::bpchar, 'a  '::bpchar = 'a', 'a  '::bpchar LIKE 'a', length('a  '::bpchar), octet_length('a  '::bpchar), 'a '::bpchar || 'b', concat('a '::bpchar, 'b'), '{"a "}'::bpchar[]
SELECT k, t::bpchar, t::bpchar::text, t::bpchar::varchar, t::bpchar::char(9), c::bpchar, t::bpchar ~ ' $', length(t::bpchar), to_json(t::bpchar), upper(t::bpchar) FROM v
SELECT k, coalesce(c, 'x '), CASE WHEN k > 1 THEN c ELSE vc::char(9) END, greatest(c, 'ab'), least(c, 'b '), ARRAY[c, 'x '], nullif(c, 'ab '), array_append(ARRAY[c], 'y ') FROM v WHERE k <> 1
SELECT k, coalesce(c, 'x') = 'ab', coalesce(c, 'x') IN ('ab ', 'x'), coalesce(c, 'x') LIKE 'ab', c IN ('ab  ', '7'), c = ANY ('{"ab "}'), coalesce(c, 'x') IS DISTINCT FROM 'ab', ARRAY[c, 'x'] = '{ab,x}' FROM v
SELECT x::text, count(*) FROM (SELECT c FROM v UNION ALL SELECT 'ab'::char(3) UNION ALL SELECT 'ab'::char(2)) s (x) GROUP BY x
SELECT count(*), count(DISTINCT x), min(x)::text, max(x)::text FROM (VALUES ('a '::bpchar), ('a'), (E'a\t'), ('a  ')) s (x)
SELECT count(*) FROM (SELECT c FROM v UNION SELECT 'ab'::char(3)) s
SELECT count(*) FROM (SELECT DISTINCT x FROM (VALUES ('a '::bpchar), ('a')) s (x)) s
SELECT c FROM v EXCEPT SELECT 'ab'::char(3)
SELECT x, n, count(*) OVER (PARTITION BY x) FROM (VALUES ('a '::bpchar, 1), ('a', 2), (E'a\t', 3)) s (x, n) ORDER BY x, n
SELECT k FROM v WHERE c IN (SELECT x FROM (VALUES ('ab '::bpchar), ('7')) s (x))
SELECT k FROM v WHERE coalesce(c, 'x') IN (SELECT 'ab'::char(3))
SELECT k, c FROM v JOIN (VALUES ('ab '::bpchar), ('7')) s (c) USING (c)
SELECT x FROM (SELECT c FROM v UNION ALL SELECT code FROM dept) s (x) WHERE x = 'ab'
!WITH RECURSIVE r (x) AS (SELECT 'a '::bpchar UNION SELECT 'a' FROM r) SELECT count(*) FROM r
CREATE TABLE unsized (x bpchar, list bpchar[])
INSERT INTO unsized VALUES ('a', '{b}'), ('abcde'::char(5), NULL)
SELECT x, list, x = 'a ', x IN ('a  ', 'b'), coalesce(x, 'c '), list = '{"b "}', list @> '{"b "}' FROM unsized
!INSERT INTO unsized VALUES ('a ')
!INSERT INTO unsized (list) VALUES ('{"a "}')
!INSERT INTO unsized SELECT c FROM v
-- A row whose columns are all NULL is not a missing row.
CREATE TABLE blank (a int, b text)
INSERT INTO blank VALUES (NULL, NULL)
SELECT k, r, to_json(r), r IS NULL, r::text FROM (SELECT k FROM v) s LEFT JOIN blank r ON k = 1
SELECT k, r FROM (SELECT k FROM v) s LEFT JOIN (SELECT NULL::int, NULL::text UNION SELECT 1, 'a') r (a, b) ON k = 1
SELECT count(r), count(s), count(r.*) FROM (VALUES (NULL::int), (1)) s (a) FULL JOIN (VALUES (NULL::int), (1)) r (a) ON r.a = s.a
WITH r AS (SELECT * FROM blank) SELECT n, r, r.* FROM generate_series(1, 2) n LEFT JOIN r ON n = 1
SELECT n, j FROM generate_series(1, 2) n LEFT JOIN (blank x JOIN (SELECT NULL::int AS c) y ON true) j ON n = 1
SELECT n, r FROM generate_series(0, 1) n LEFT JOIN LATERAL (SELECT NULL::int AS a WHERE n = 1) r ON true
SELECT n, u FROM generate_series(0, 1) n LEFT JOIN unnest('{NULL}'::int[], '{NULL}'::int[]) u (a, b) ON n = 1
SELECT r, count(*) FROM generate_series(1, 3) n LEFT JOIN blank r ON n = 1 GROUP BY r
BEGIN
INSERT INTO blank VALUES (NULL, NULL)
SELECT n, r FROM generate_series(1, 2) n LEFT JOIN blank r ON n = 1
ROLLBACK
!SELECT to_json(r) FROM blank r (x, y)
^SELECT text(blank) FROM blank
-- Zero keeps its sign.
SELECT -d, -r FROM v ORDER BY 1, 2
SELECT -d AS x FROM v ORDER BY x DESC LIMIT 3
SELECT DISTINCT ON (x) -d AS x FROM v ORDER BY x
SELECT DISTINCT -d FROM v ORDER BY 1
SELECT -d, count(*) FROM v GROUP BY 1 ORDER BY 1
SELECT min(-d), max(-d), array_agg(-d ORDER BY -d), array_agg(DISTINCT -d), percentile_disc(0.5) WITHIN GROUP (ORDER BY -d), mode() WITHIN GROUP (ORDER BY -d) FROM v WHERE k = 3
SELECT x, rank() OVER (ORDER BY x), first_value(x) OVER (PARTITION BY x) FROM (SELECT -d FROM v) s (x)
SELECT x::text FROM (SELECT -d FROM v ORDER BY 1 LIMIT 3) s (x)
SELECT ARRAY[-d], ROW(-d) FROM v ORDER BY 1, 2
SELECT -d FROM v UNION SELECT 5 ORDER BY 1
SELECT count(*) FROM (SELECT -(n % 2)::float8 AS x FROM generate_series(1, 50000) n ORDER BY x OFFSET 1) s WHERE x::text = '-0'
-- Arrays of arrays.
^SELECT ARRAY[[1], [2, 3]]
^SELECT ARRAY[ia, '{1}'] FROM v
^SELECT '{{1},{2,3}}'::int[]
^SELECT '{{},{}}'::int[]
^SELECT array_agg(ia) FROM v WHERE k <> 4
^SELECT array_agg(ia) FROM v WHERE k = 4
^SELECT ARRAY(SELECT ia FROM v WHERE k = 2)
^SELECT ARRAY[[1, 2]] || ARRAY[3]
SELECT ARRAY[ia, ia] FROM v
SELECT array_agg(ia ORDER BY k), ARRAY(SELECT ia FROM v WHERE k = 1), ARRAY(SELECT ia FROM v WHERE k = 9), pg_typeof(array_agg(ia)) FROM v WHERE k IN (1, 3)
SELECT ARRAY[[1, 2]] || '{}'::int[], NULL::int[] || ARRAY[[1, 2]], ARRAY[[1, 2]] || ARRAY[3, 4], (ARRAY[[1, 2]])[1][2], (ARRAY[[1, 2]])[1:1], ARRAY[[1]] = ARRAY[[1]]
!SELECT (ARRAY[[1, 2]])[1]
CREATE TABLE grids (g int[][])
INSERT INTO grids VALUES ('{{1,2},{3,4}}'), ('{{1},{5}}'), ('{{1},{2},{3},{4}}'), ('{{1,2},{3,4}}'), ('{{1,NULL}}'), ('{}'), (NULL)
SELECT g, g < '{{1},{5}}', g = '{{1,2},{3,4}}', g IN ('{{1},{5}}', '{}'), greatest(g, '{{1},{3}}') FROM grids ORDER BY g
SELECT g, count(*) FROM grids GROUP BY g ORDER BY g DESC
SELECT min(g), max(g), count(DISTINCT g) FROM grids WHERE g <> '{}' AND g[1][2] IS DISTINCT FROM 0
SELECT g FROM grids UNION SELECT g FROM grids
!SELECT json_build_array(VARIADIC ARRAY[[1, 2]])
-- A vector counts from 0, also once it is cast to an array.
SELECT x::int2[], x::int[]::text, (x::int2[])[0], (x::int2[])[0:0], array_position(x, 6::int2), array_positions(x::int2[], 6::int2), array_dims(x), array_lower(x::int2[], 1) FROM (VALUES ('5 6'::int2vector), ('6')) s (x)
SELECT x::int2[] = '{5,6}', (x::int2[])[:] = '{5,6}', x::int2[] @> '{5}', 5 = ANY (x::int2[]), x = x, array_to_string(x, '-'), unnest(x::int2[]) FROM (VALUES ('5 6'::int2vector), ('6')) s (x)
SELECT '5 6'::int2vector::int2[], ('5 6'::int2vector::int2[])[1], '5 6'::int2vector::int2[] = '{5,6}'
!SELECT ARRAY['5 6'::int2vector]
!SELECT '5 6'::int2vector::int2[] || 7::int2
-- What PostgreSQL refuses.
^SELECT '1'::xid < '2'::xid
SET custom."a-b" = 1
SET TIME ZONE -3
SELECT to_char(tz, 'TZ tz OF') FROM v
SET TIME ZONE 'abc+1:30'
SELECT to_char(tz, 'TZ tz OF') FROM v
SET TIME ZONE 'UTC'
-- VARIADIC stands for all of the repeated parameter.
SELECT concat(VARIADIC ARRAY[1, 2]), concat_ws('-', VARIADIC ARRAY[1, 2]), format('%s%s', VARIADIC ARRAY[1, 2]), json_extract_path('{"a":{"b":1}}', VARIADIC ARRAY['a', 'b'])

-- A literal beyond 38 digits can bound any exact number.
SELECT id, pay < 1e40, -1e100 < pay, id = 1e39, id <> 1e400, pay BETWEEN -1e50 AND 1e50 FROM emp
SELECT id FROM emp WHERE pay <= 1e308

-- A column that holds quotients can be multiplied several times over.
CREATE TABLE priced (k int, rate numeric, amount numeric(16,2), units int)
INSERT INTO priced VALUES (1, 1 / 3.0, 10.01, 3), (2, 100 / 7.0, 5000.55, 2), (3, 1.1, 1, 1)
~SELECT k, amount * rate * 1.2, amount * units * rate * (1 - 0.05), rate * 1.0825 * 0.95 * amount FROM priced
~SELECT sum(amount * rate * 1.19), sum(amount * rate) * 1.19 FROM priced
CREATE TABLE taxed AS SELECT k, amount * rate * 1.19 AS total FROM priced
~SELECT * FROM taxed
UPDATE priced SET amount = 200000000000 WHERE k = 3
SELECT k, round(amount * rate * 1.0825, 2), (amount * rate * 1.0825)::numeric(18,2) FROM priced
SELECT id, pay IN (1e300, 2), id NOT IN (1, -1e50), pay IS DISTINCT FROM 1e300, nullif(pay, 1e40), score IN (1e300, 2) FROM emp
