-- Each line is a query that must give PostgreSQL's types and rows, or its SQLSTATE.
-- MINE stands for the OIDs of the relations in schema.sql.

-- Relations
SELECT relname, relnamespace::regnamespace, relkind, relnatts, relchecks, relhasrules, relhasindex, relpersistence, relreplident, relispartition, relacl, reloptions, pg_get_userbyid(relowner), pg_table_is_visible(oid), oid::regclass, oid >= 16384 FROM pg_class WHERE oid IN MINE ORDER BY oid::regclass::text
SELECT attrelid::regclass, attname, atttypid, attlen, attnum, atttypmod, attbyval, attalign, attstorage, attnotnull, atthasdef, attidentity, attgenerated, attisdropped, attcollation, format_type(atttypid, atttypmod), format_type(atttypid, NULL) FROM pg_attribute WHERE attrelid IN MINE AND attnum > 0 ORDER BY attrelid::regclass::text, attnum
SELECT attname, attndims FROM pg_attribute WHERE attrelid = 'shop.kinds'::regclass AND attnum > 0 ORDER BY attnum
SELECT adrelid::regclass, adnum, pg_get_expr(adbin, adrelid), pg_get_expr(adbin, adrelid, true) FROM pg_attrdef ORDER BY adnum
SELECT conname, connamespace::regnamespace, contype, convalidated, conrelid::regclass, confrelid, confupdtype, conkey, confkey, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid IN MINE ORDER BY conname
SELECT objoid::regclass, classoid::regclass, objsubid, description FROM pg_description WHERE objoid IN MINE ORDER BY objoid, objsubid
SELECT pg_describe_object('pg_class'::regclass, oid, 0), pg_describe_object('pg_class'::regclass, oid, 1), pg_describe_object('pg_class'::regclass, oid, 999), pg_describe_object('pg_namespace'::regclass, relnamespace, 0) FROM pg_class WHERE oid IN MINE AND relkind <> 'S' ORDER BY relname
SELECT pg_describe_object('pg_class'::regclass, 1, 0), pg_describe_object(0, 0, 0), pg_describe_object('pg_am'::regclass, 403, 0)
SELECT rulename, ev_class::regclass, ev_type, ev_enabled, is_instead FROM pg_rewrite WHERE ev_class IN MINE ORDER BY ev_class
SELECT DISTINCT r.ev_class::regclass, d.refobjid::regclass, d.deptype FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass WHERE r.ev_class IN MINE AND (d.refobjid <> r.ev_class OR d.deptype = 'i') ORDER BY 1, 2
SELECT classid::regclass, refobjsubid FROM pg_depend WHERE refobjid = 'orders'::regclass AND deptype = 'a' ORDER BY 1, 2
SELECT * FROM pg_tables WHERE schemaname IN ('public', 'shop') ORDER BY 1, 2
SELECT * FROM pg_views WHERE viewname = 'recent'
SELECT count(*) FROM pg_index i JOIN pg_trigger t ON t.tgrelid = i.indrelid WHERE i.indkey[0] = ANY (t.tgattr)

-- information_schema
SELECT catalog_name = current_database(), schema_name, schema_owner, sql_path FROM information_schema.schemata WHERE schema_name IN ('public', 'shop', 'pg_catalog', 'information_schema') ORDER BY 2
SELECT to_jsonb(t) - 'table_catalog', table_catalog = current_database() FROM information_schema.tables t WHERE table_schema IN ('public', 'shop') AND table_name <> 'recent' ORDER BY table_schema, table_name
SELECT to_jsonb(c) - 'table_catalog' - 'udt_catalog', udt_catalog = table_catalog FROM information_schema.columns c WHERE table_schema IN ('public', 'shop') AND table_name <> 'recent' ORDER BY table_schema, table_name, ordinal_position
SELECT table_schema, table_name, view_definition, check_option, is_trigger_updatable FROM information_schema.views WHERE table_name = 'recent'
SELECT view_schema, view_name, table_schema, table_name FROM information_schema.view_table_usage WHERE view_schema IN ('public', 'shop')
SELECT constraint_schema, regexp_replace(constraint_name, '^\d+_\d+', '') AS name, table_name, constraint_type, is_deferrable, initially_deferred, enforced, nulls_distinct FROM information_schema.table_constraints WHERE table_schema IN ('public', 'shop') ORDER BY 1, 2
SELECT constraint_schema, regexp_replace(constraint_name, '^\d+_\d+', '') AS name, check_clause FROM information_schema.check_constraints WHERE constraint_schema IN ('public', 'shop') ORDER BY 1, 2, 3
SELECT table_schema, table_name, column_name, constraint_name FROM information_schema.constraint_column_usage WHERE table_schema = 'public' ORDER BY 4, 3
SELECT column_name FROM information_schema.key_column_usage WHERE table_schema IN ('public', 'shop')
SELECT grantor, grantee, table_name, privilege_type, is_grantable, with_hierarchy FROM information_schema.table_privileges WHERE table_schema = 'public' ORDER BY 3, 4
SELECT (information_schema._pg_expandarray(ARRAY['a', 'b'])).n, information_schema._pg_expandarray('5 6'::int2vector)

-- Shapes that tools use
SELECT quote_ident(table_name) FROM information_schema.tables WHERE table_schema IN (SELECT trim(s[i]) FROM generate_series(1, array_upper(string_to_array(current_setting('search_path'), ','), 1)) i, string_to_array(current_setting('search_path'), ',') s) ORDER BY 1
SELECT tablename, col_description(format('%I.%I', schemaname, tablename)::regclass::oid, 3), has_any_column_privilege(current_user, '"' || schemaname || '"."' || tablename || '"', 'select') FROM pg_tables WHERE schemaname !~ '^(pg_|information)' ORDER BY schemaname, 1
SELECT relname FROM pg_class WHERE relkind = ANY (ARRAY['r'::varchar, 'v']) AND relpersistence <> 't'::varchar AND oid IN MINE ORDER BY oid
WITH RECURSIVE tree (oid, elem, depth) AS (SELECT oid, typelem, 0 FROM pg_type WHERE oid = ANY ('{1003}'::oid[]) UNION ALL SELECT t.oid, t.typelem, depth + 1 FROM pg_type t, tree WHERE t.oid = elem) SELECT oid::regtype::text, elem::regtype FROM tree ORDER BY depth
SELECT typname FROM pg_type WHERE typreceive <> 0 AND typreceive::text <> 'array_recv' AND oid < 22 ORDER BY oid

-- Descriptions
SELECT obj_description('orders'::regclass), obj_description('recent'::regclass, 'pg_class'), obj_description('orders'::regclass, 'pg_type'), obj_description('shop'::regnamespace, 'pg_namespace'), obj_description(0)
SELECT col_description('orders'::regclass, n) FROM generate_series(0, 7) n ORDER BY n
SELECT pg_get_viewdef('recent'), pg_get_viewdef('recent'::regclass, true), pg_get_viewdef('orders'::regclass), pg_get_viewdef(1), pg_get_partkeydef('orders'::regclass), pg_get_constraintdef(1), pg_get_indexdef(1)
SELECT pg_get_viewdef('nothing')
SELECT pg_get_serial_sequence('orders', 'id'), pg_table_is_visible(1), pg_type_is_visible(23), pg_get_userbyid(1), pg_encoding_to_char(6), pg_char_to_encoding('utf-8'), pg_is_in_recovery()
SELECT pg_get_serial_sequence('orders', 'nothing')
SELECT format_type(t, m) FROM (VALUES (1042, -1), (1042, NULL), (1042, 7), (1014, -1), (1015, 9), (1700, 655366), (1184, 3), (1186, 589823), (1186, 2147418114), (18, -1), (22, -1), (2249, -1), (2276, NULL), (705, -1), (1, -1), (0, 0), (NULL, 1), (23, -1)) v (t, m)
SELECT pg_relation_size('recent'), pg_relation_size(1), pg_indexes_size('orders'), pg_relation_size('shop.kinds'), pg_relation_size('orders') > 0, pg_database_size(current_database()) > 0
SELECT pg_relation_size('orders', 'knife')
SELECT * FROM pg_get_keywords() WHERE word IN ('abort', 'all', 'day', 'int', 'isnull', 'left', 'null', 'with', 'zone') ORDER BY 1
SELECT count(*) >= 460 FROM pg_get_keywords()
SELECT pg_get_function_arguments(oid), pg_get_function_result(oid), prokind, proisstrict, proargtypes, proargtypes[0], pronargs FROM pg_proc WHERE proname IN ('lpad', 'array_to_json') ORDER BY proname, pronargs

-- Privileges
SELECT has_table_privilege('orders', 'select, INSERT with grant option'), has_table_privilege(current_user, 'shop."Odd Name"', 'update'), has_table_privilege('orders'::regclass, 'delete'), has_table_privilege(1, 'select'), has_table_privilege('public', 'orders', 'select')
SELECT has_any_column_privilege(current_user, 'orders', 'select'), has_column_privilege('orders', 'qty', 'update'), has_schema_privilege('shop', 'usage'), has_database_privilege(current_database(), 'connect'), pg_has_role(10, 'usage'), has_type_privilege('int', 'usage')
SELECT has_table_privilege('orders', 'fly')
SELECT has_table_privilege('nothing', 'select')
SELECT has_table_privilege('nobody', 'orders', 'select')
SELECT has_column_privilege('orders', 'nothing', 'select')
SELECT has_schema_privilege('nothing', 'usage')

-- References
SELECT 'ORDERS'::regclass, ' shop . orders '::regclass, 'shop."Odd Name"'::regclass, 'pg_class'::regclass::oid, 1259::regclass, '1259'::regclass, 7::regclass, 0::regclass, '-'::regclass, 'information_schema.tables'::regclass
SELECT 'nothing'::regclass
SELECT 'nowhere.orders'::regclass
SELECT 'a b'::regclass
SELECT '"open'::regclass
SELECT ''::regclass
SELECT 'a.b.c.d'::regclass
SELECT name::regclass FROM (VALUES ('orders'), ('nothing')) v (name)
SELECT name::regclass, to_regclass(name || 's') FROM (VALUES ('orders'), ('public.recent'), (NULL)) v (name)
SELECT to_regclass('nowhere.t'), to_regtype('nothing'), to_regtype('int8'), to_regnamespace('shop'), to_regrole('nobody'), to_regproc('now')
SELECT 'int'::regtype, 'varchar(3)[]'::regtype, 'double precision'::regtype::oid, '"char"'::regtype, 'char'::regtype, 'record'::regtype, 1184::regtype, 'pg_catalog.array_in'::regproc, 10::regrole
SELECT 'nothing'::regtype
SELECT 'lpad'::regproc
SELECT pg_typeof(1), pg_typeof('a'), pg_typeof(1.5) = 'numeric'::regtype, pg_typeof(ARRAY[now()])::oid, pg_typeof(pg_typeof(1)), pg_typeof(1)::text || '!'
SELECT '{orders,pg_type}'::regclass[], ARRAY[23, 25]::regtype[], ARRAY['int4'::regtype]::oid[], to_json('orders'::regclass), to_json(5::oid), concat('orders'::regclass), format('%s', 'shop.kinds'::regclass), ROW('int4'::regtype)
SELECT array_agg(oid::regtype ORDER BY oid::regtype DESC), max(oid), count(DISTINCT oid::regtype) FROM pg_type WHERE oid IN (16, 23, 1043)
SELECT relname FROM pg_class WHERE oid = ANY ('{orders,recent}'::regclass[]) OR oid IN (1259, '1247') ORDER BY 1

-- oid, "char" and vectors
SELECT '-1'::oid, (-1)::oid, 4294967295::oid::int4, 4294967295::oid::int8, 1::oid < 4294967295, 5::int2::oid, coalesce(NULL::oid, 3)
SELECT 4294967296::oid
SELECT 'x'::oid
SELECT 1::oid + 1
SELECT 'abc'::"char", ''::"char", 'é'::"char", '\101'::"char", 'a'::"char"::int4, 66::"char", 'a'::"char" = 'a'::text, 'a'::"char" IN ('a', 'b'), 'a'::"char"::text || 'b'
SELECT 200::"char"
SELECT v, v[0], v[2], array_lower(v, 1), array_upper(v, 1), array_length(v, 1), 7 = ANY (v), array_to_string(v, ','), ''::oidvector FROM (SELECT '6 7'::int2vector) s (v)
SELECT generate_subscripts('4 5'::oidvector, 1), unnest('4 5'::oidvector)

-- Settings
SELECT set_config('application_name', 'tool', false)
SELECT name, setting, context FROM pg_settings WHERE name IN ('application_name', 'max_index_keys', 'transaction_isolation') ORDER BY 1
SELECT set_config('search_path', 'shop', true); SELECT 'orders'::regclass, 'public.orders'::regclass, count(hidden) FROM orders
SELECT current_schema()
SELECT set_config('search_path', '', false); SELECT 'public.orders'::regclass, pg_catalog.pg_is_in_recovery()
SELECT set_config('search_path', NULL, false)
SELECT set_config('application_name', 'lost', false); SELECT 1 / 0
SHOW application_name
SELECT set_config('app.a', '1', false), current_setting('app.a'), set_config('app.a', current_setting('app.a') || '2', false), current_setting('APP.a')
SELECT current_setting('app.a'), set_config('app.a', '3', true), set_config('lock_timeout', '60000', true), current_setting('lock_timeout')
SELECT set_config('app.b', current_setting('app.a'), true), i FROM generate_series(1, 2) i
SELECT set_config('search_path', 'shop', true), set_config('timezone', 'Asia/Tokyo', true)
SELECT set_config('lock_timeout', '1min', true); SELECT name, setting, unit FROM pg_settings WHERE name IN ('lock_timeout', 'statement_timeout', 'log_min_duration_statement') ORDER BY 1
SELECT set_config('nothing', 'x', false)
SELECT set_config('max_index_keys', '1', false)

-- A transaction sees its own changes
BEGIN; CREATE TABLE fresh (a int); DROP VIEW recent; SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1
ROLLBACK; SELECT to_regclass('fresh'), to_regclass('recent')

-- Hidden columns, operators and aggregates
SELECT c.tableoid, n.tableoid::regclass, d.tableoid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN pg_description d ON objoid = c.oid WHERE relname = 'kinds'
SELECT tableoid FROM pg_tables
SELECT oprkind, oprleft::regtype, oprright::regtype, oprresult::regtype, pg_operator_is_visible(oid) FROM pg_operator WHERE oprname IN ('|/', '^@') ORDER BY 1
SELECT DISTINCT proname, aggkind, aggnumdirectargs FROM pg_aggregate JOIN pg_proc p ON p.oid = aggfnoid WHERE proname IN ('sum', 'mode', 'percentile_disc', 'lower') ORDER BY 1
SELECT * FROM pg_options_to_table('{a=b=c,d,e=}')
SELECT pg_postmaster_start_time() < now(), numbackends FROM pg_stat_database WHERE datname = current_database()
SELECT pg_sleep(0), pg_sleep(n)::text FROM generate_series(0, 0) n

-- Names
SELECT n[0], n[1], n[3], n[63], n[64], n[-1], typname[0] = '_' FROM (SELECT 'aé'::name) s (n), pg_type WHERE oid = 1007
SELECT parse_ident(' "a""B" . C_1$.éÉ '), parse_ident('f.g(int)', false), parse_ident('a b', false)
SELECT parse_ident('a b')
SELECT parse_ident('a.')
SELECT parse_ident('""')
SELECT parse_ident('1a')
SELECT parse_ident('a."b', false)

-- Samples
SELECT count(*), sum(public.orders.id) FROM orders TABLESAMPLE SYSTEM (50 * 2) WHERE id > 10
SELECT o.a FROM orders o (a) TABLESAMPLE BERNOULLI (0)
CREATE UNLOGGED TABLE many AS SELECT generate_series(1, 20000) AS n; SELECT count(*) BETWEEN 4000 AND 6000, count(*) = count(DISTINCT n) FROM many TABLESAMPLE BERNOULLI (25)
SELECT * FROM orders TABLESAMPLE SYSTEM (101)
SELECT * FROM orders TABLESAMPLE SYSTEM (NULL)
SELECT * FROM orders TABLESAMPLE SYSTEM (1, 2)
SELECT * FROM orders TABLESAMPLE other (1)
SELECT * FROM recent TABLESAMPLE SYSTEM (1)

-- SELECT INTO
WITH w AS (SELECT id, note FROM orders) SELECT * INTO shop.copied FROM w UNION SELECT 1, 'x' ORDER BY 1 LIMIT 2; SELECT * FROM shop.copied ORDER BY 1
SELECT 1 AS n INTO shop.copied
SELECT * FROM (SELECT 1 INTO nested) s

-- A view's definition names its tables as they are called now
SET search_path = shop; SELECT pg_get_viewdef('public.recent'::regclass)
RESET search_path; BEGIN; ALTER TABLE orders RENAME TO renamed; SELECT definition ~ 'FROM renamed' FROM pg_views WHERE viewname = 'recent'
ROLLBACK
