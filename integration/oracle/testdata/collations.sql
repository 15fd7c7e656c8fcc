-- Under C and POSIX, only ASCII has cases and classes.
CREATE TABLE words (k int, plain text, c text COLLATE "C", posix varchar(20) COLLATE "POSIX")
INSERT INTO words SELECT k, w, w, w FROM (VALUES (1, 'été Ça'), (2, 'ÉTÉ'), (3, 'Straße'), (4, 'abc Def'), (5, U&'a\2003b'), (6, U&'\212A'), (7, NULL)) s (k, w)
SELECT upper('été' COLLATE "C"), lower('ÉTÉ' COLLATE "POSIX"), initcap('été aéb' COLLATE ucs_basic), upper('été' COLLATE pg_catalog.default), upper('été'::name), upper('été'::text::name)
SELECT k, upper(plain), upper(plain COLLATE "C"), upper(c), lower(posix), initcap(c), upper(c COLLATE "default"), upper(plain) COLLATE "C" FROM words
SELECT k, upper(plain || c), upper(coalesce(plain, c)), upper(CASE WHEN c > '' THEN plain END), upper(CASE WHEN true THEN plain ELSE c END), upper(c::char(9)), upper((ARRAY[c])[1]), upper(length(c) || plain) FROM words
SELECT k, c ILIKE 'éTé%', plain ILIKE 'éTé%', plain NOT ILIKE 'éTé%' COLLATE "C", c ILIKE 'k', plain ILIKE ANY (ARRAY['été' COLLATE "C"]), plain ILIKE ANY (ARRAY['été']), c ILIKE ANY ('{été}') FROM words
SELECT k, c ~ '^\w+$', c ~ '^\W', c ~ '\s', c ~ '^\S+$', c ~ '^[[:alpha:]]+$', c ~ '^[^[:upper:]]', c ~* '^été', c ~* '^[à-ê]', c ~* '^[a-z]$', c ~ '\mt', plain ~ '\mt', c SIMILAR TO '\w+' FROM words
SELECT k, regexp_replace(c, '\w', '-', 'g'), regexp_match(plain, '\w+' COLLATE "C"), regexp_split_to_array(posix, '\y'), regexp_count(c, 'é', 1, 'i'), substring(c FROM '[[:lower:]]+') FROM words
SELECT count(*) FILTER (WHERE upper(plain) = 'STRAßE' OR lower(plain) = 'été'), count(*) FILTER (WHERE upper(plain COLLATE "C") = 'STRAßE' OR lower(plain COLLATE "C") = 'été') FROM words
-- A collation passes through queries, views and new tables.
SELECT upper(x), upper(c) FROM (SELECT plain COLLATE "C" AS x, * FROM words) s
WITH w (x) AS (SELECT plain FROM words UNION SELECT c FROM words ORDER BY 1) SELECT upper(x) FROM w
SELECT upper(x), upper((SELECT min(c) FROM words WHERE k = 1)), upper(u) FROM (VALUES ('é'), ('à' COLLATE "C")) s (x), unnest(ARRAY['ü' COLLATE "C"]) u
SELECT upper(c) FROM words FULL JOIN (SELECT 'ñ'::text AS c) s USING (c)
CREATE VIEW shouted AS SELECT c FROM words
CREATE TABLE copied AS SELECT c, plain FROM shouted JOIN words USING (c)
SELECT upper(c), upper(plain) FROM copied
ALTER TABLE copied ALTER c TYPE text, ALTER plain TYPE text COLLATE "POSIX", ADD added text COLLATE "C" DEFAULT 'é'
SELECT upper(c), upper(plain), upper(added) FROM copied
SELECT attname, attcollation FROM pg_attribute WHERE attrelid = 'copied'::regclass AND attnum > 0
SELECT column_name::text, collation_name::text FROM information_schema.columns WHERE table_name = 'words'
-- Two collations conflict, unless a COLLATE clause decides.
SELECT k, c || posix, c < posix COLLATE "C", upper(c || posix COLLATE "default") FROM words
SELECT c COLLATE "C" FROM words UNION SELECT posix FROM words
^SELECT c COLLATE "C" = plain COLLATE "POSIX" FROM words
^SELECT concat(c COLLATE "default", plain COLLATE "C") FROM words
^SELECT c = posix FROM words
^SELECT upper(c || posix) FROM words
^SELECT k FROM words ORDER BY posix || c
^SELECT c FROM words INTERSECT SELECT posix FROM words
^CREATE TABLE mixed AS SELECT c || posix AS x FROM words
^WITH RECURSIVE r (x) AS (SELECT c FROM words UNION SELECT x COLLATE "POSIX" FROM r) SELECT * FROM r
^CREATE OR REPLACE VIEW shouted AS SELECT c COLLATE "POSIX" FROM words
^CREATE TABLE dated (d date COLLATE "POSIX")
^SELECT ARRAY[k] COLLATE "C" FROM words
-- The fields of a row keep their collations.
SELECT k, upper((words).c), upper((words).plain), upper((ROW(c, plain)).f1), upper((ROW('é'::text COLLATE "C")).f1) FROM words
SELECT k, upper((r).c), upper((r).plain), upper(((ARRAY[r])[1]).posix), upper((a).f1[1]) FROM (SELECT k, words AS r, ROW(ARRAY[c]) AS a FROM words) s
SELECT upper(c), upper(plain) FROM (SELECT (r).* FROM (SELECT words AS r FROM words) s) expanded
-- The catalogs and the information schema have the collation C.
CREATE TABLE noted (x text DEFAULT 'é')
COMMENT ON TABLE noted IS 'été'
SELECT upper(description), upper(obj_description(objoid, 'pg_class')), upper(obj_description(objoid)) FROM pg_description WHERE objoid = 'noted'::regclass
SELECT upper(column_default) LIKE '%é%' FROM information_schema.columns WHERE table_name = 'noted'
SELECT upper(pg_get_expr(adbin, adrelid)) LIKE '%é%' FROM pg_attrdef WHERE adrelid = 'noted'::regclass
SELECT attname, attcollation FROM pg_attribute WHERE attrelid IN ('pg_description'::regclass, 'pg_views'::regclass, 'pg_user'::regclass, 'pg_shadow'::regclass) AND attnum > 0
