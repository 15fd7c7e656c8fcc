-- Connecting
SET extra_float_digits = 3;
SET application_name = 'DBeaver - Metadata <hive>';
SELECT current_schema(), session_user;
SHOW search_path;
--: given current_database()
SELECT db.oid, db.* FROM pg_catalog.pg_database db WHERE datname = $1;
--: only ^OID\|CATALOG_NAME
SELECT db.oid, db.datname FROM pg_catalog.pg_database db WHERE 1 = 1 AND datallowconn AND NOT datistemplate AND db.oid >= 16384 ORDER BY db.datname;
--: columns
SELECT * FROM pg_catalog.pg_settings WHERE name = 'standard_conforming_strings';
SELECT string_agg(word, ',') LIKE '%vacuum%' FROM pg_catalog.pg_get_keywords() WHERE word <> ALL ('{a,abs,absolute,action}'::text[]);
--: columns
SELECT version();
--: only \|shop\|
SELECT n.oid, n.*, d.description FROM pg_catalog.pg_namespace n
  LEFT OUTER JOIN pg_catalog.pg_description d ON d.objoid = n.oid AND d.objsubid = 0 AND d.classoid = 'pg_namespace'::regclass ORDER BY nspname;
--: columns
SELECT t.oid, t.*, c.relkind, format_type(nullif(t.typbasetype, 0), t.typtypmod) AS base_type_name, d.description
  FROM pg_catalog.pg_type t LEFT OUTER JOIN pg_catalog.pg_type et ON et.oid = t.typelem
  LEFT OUTER JOIN pg_catalog.pg_class c ON c.oid = t.typrelid LEFT OUTER JOIN pg_catalog.pg_description d ON t.oid = d.objoid
  WHERE t.typname IS NOT NULL AND (c.relkind IS NULL OR c.relkind = 'c') AND (et.typcategory IS NULL OR et.typcategory <> 'C');
SELECT * FROM pg_catalog.pg_enum WHERE 1 <> 1 LIMIT 1;
SELECT reltype FROM pg_catalog.pg_class WHERE 1 <> 1 LIMIT 1;
--: given 1034
SELECT n.nspname = ANY (current_schemas(true)), n.nspname, t.typname FROM pg_catalog.pg_type t
  JOIN pg_catalog.pg_namespace n ON t.typnamespace = n.oid WHERE t.oid = $1;

-- The tree of a schema
--: given 'public'::regnamespace::oid
SELECT c.oid, c.*, d.description, pg_catalog.pg_get_expr(c.relpartbound, c.oid) AS partition_expr, pg_catalog.pg_get_partkeydef(c.oid) AS partition_key
  FROM pg_catalog.pg_class c LEFT OUTER JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
  WHERE c.relnamespace = $1 AND c.relkind NOT IN ('i', 'I', 'c') ORDER BY relname;
--: given 'orders'::regclass::oid
SELECT c.relname, a.*, pg_catalog.pg_get_expr(ad.adbin, ad.adrelid, true) AS def_value, dsc.description, dep.objid
  FROM pg_catalog.pg_attribute a INNER JOIN pg_catalog.pg_class c ON a.attrelid = c.oid
  LEFT OUTER JOIN pg_catalog.pg_attrdef ad ON a.attrelid = ad.adrelid AND a.attnum = ad.adnum
  LEFT OUTER JOIN pg_catalog.pg_description dsc ON c.oid = dsc.objoid AND a.attnum = dsc.objsubid
  LEFT OUTER JOIN pg_depend dep ON dep.refobjid = a.attrelid AND dep.deptype = 'i' AND dep.refobjsubid = a.attnum AND dep.classid = dep.refclassid
  WHERE NOT a.attisdropped AND c.relkind NOT IN ('i', 'I', 'c') AND c.oid = $1 AND attnum > 0 ORDER BY a.attnum;
--: given 'orders'::regclass::oid
SELECT c.oid, c.*, t.relname AS tabrelname, rt.relnamespace AS refnamespace, d.description,
  CASE WHEN c.contype = 'c' THEN "substring"(pg_get_constraintdef(c.oid), 7) ELSE NULL END AS consrc_copy
  FROM pg_catalog.pg_constraint c INNER JOIN pg_catalog.pg_class t ON t.oid = c.conrelid
  LEFT OUTER JOIN pg_catalog.pg_class rt ON rt.oid = c.confrelid
  LEFT OUTER JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_constraint'::regclass
  WHERE c.conrelid = $1 ORDER BY c.conname;
--: given 'orders'::regclass::oid
SELECT i.*, i.indkey AS keys, c.relname, c.relnamespace, c.relam, c.reltablespace, tc.relname AS tabrelname, dsc.description,
  pg_catalog.pg_get_expr(i.indpred, i.indrelid) AS pred_expr, pg_catalog.pg_get_expr(i.indexprs, i.indrelid, true) AS expr,
  pg_catalog.pg_relation_size(i.indexrelid) AS index_rel_size, pg_catalog.pg_stat_get_numscans(i.indexrelid) AS index_num_scans
  FROM pg_catalog.pg_index i INNER JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid INNER JOIN pg_catalog.pg_class tc ON tc.oid = i.indrelid
  LEFT OUTER JOIN pg_catalog.pg_description dsc ON i.indexrelid = dsc.objoid WHERE i.indrelid = $1 ORDER BY tabrelname, c.relname;
--: given 'public'::regnamespace::oid
--: columns
SELECT c.oid, pg_catalog.pg_total_relation_size(c.oid) AS total_rel_size, pg_catalog.pg_relation_size(c.oid) AS rel_size FROM pg_class c WHERE c.relnamespace = $1;
--: given 'public'::regnamespace::oid
SELECT p.oid AS poid, p.*, pg_catalog.pg_get_expr(p.proargdefaults, 0) AS arg_defaults, d.description FROM pg_catalog.pg_proc p
  LEFT OUTER JOIN pg_catalog.pg_description d ON d.objoid = p.oid WHERE p.pronamespace = $1 ORDER BY p.proname;
--: given 'public'::regnamespace::oid
SELECT p.oid AS proc_oid, p.proname AS proc_name, a.* FROM pg_catalog.pg_aggregate a, pg_catalog.pg_proc p WHERE p.oid = a.aggfnoid AND p.pronamespace = $1;
--: given 'orders'::regclass::oid
SELECT i.*, c.relnamespace FROM pg_catalog.pg_inherits i, pg_catalog.pg_class c WHERE i.inhrelid = $1 AND c.oid = i.inhparent ORDER BY i.inhseqno;
--: given 'orders'::regclass::oid
SELECT x.oid, x.*, p.pronamespace AS func_schema_id FROM pg_catalog.pg_trigger x LEFT OUTER JOIN pg_catalog.pg_proc p ON p.oid = x.tgfoid
  WHERE x.tgrelid = $1 AND NOT x.tgisinternal;
--: given 'orders'::regclass::oid
SELECT r.oid, r.*, pg_get_ruledef(r.oid) AS definition FROM pg_rewrite r WHERE r.ev_class = $1 AND r.rulename <> '_RETURN'::name;
SELECT * FROM pg_catalog.pg_policies WHERE schemaname = 'public' AND tablename = 'orders';
--: given 'recent'::regclass::oid
SELECT pg_get_viewdef($1::oid, true);
SELECT * FROM information_schema.table_privileges WHERE table_catalog = 'CATALOG_NAME' AND table_schema = 'public' AND table_name = 'orders' ORDER BY privilege_type;
SELECT * FROM information_schema.column_privileges WHERE table_schema = 'public' AND table_name = 'orders' ORDER BY column_name, privilege_type;
--: given 'orders'::regclass::oid
--: only ^[an]\|\d+\|(A|Cc|R)
SELECT DISTINCT dep.deptype, dep.classid, CASE WHEN cl.relkind IS NOT NULL THEN cl.relkind::text || coalesce(dep.objsubid::text, '')
    WHEN rw.oid IS NOT NULL THEN 'R' WHEN co.oid IS NOT NULL THEN 'C'::text || contype::text WHEN ad.oid IS NOT NULL THEN 'A' ELSE '' END AS type,
  coalesce(cl.relname, co.conname, la.lanname, rw.rulename) AS refname, pg_get_expr(ad.adbin, ad.adrelid) AS adefval
  FROM pg_depend dep LEFT JOIN pg_class cl ON dep.objid = cl.oid LEFT JOIN pg_constraint co ON dep.objid = co.oid
  LEFT JOIN pg_rewrite rw ON dep.objid = rw.oid LEFT JOIN pg_language la ON dep.objid = la.oid LEFT JOIN pg_attrdef ad ON ad.oid = dep.objid
  WHERE dep.refobjid = $1 AND (deptype = 'a' OR co.oid IS NULL) ORDER BY type, refname, adefval;

-- The tree of a database
--: columns
SELECT a.oid, a.*, pd.description FROM pg_catalog.pg_roles a LEFT JOIN pg_catalog.pg_shdescription pd ON a.oid = pd.objoid ORDER BY a.rolname;
--: only pg_default
SELECT t.oid, t.*, pg_tablespace_location(t.oid) AS loc FROM pg_catalog.pg_tablespace t ORDER BY t.oid;
--: columns
SELECT am.oid, am.* FROM pg_catalog.pg_am am ORDER BY am.oid;
SELECT c.contoencoding AS encid, pg_catalog.pg_encoding_to_char(c.contoencoding) AS encname FROM pg_catalog.pg_conversion c
  WHERE connamespace = 'public'::regnamespace GROUP BY c.contoencoding ORDER BY 2;
SELECT e.oid, cfg.tbls, n.nspname AS schema_name, e.* FROM pg_catalog.pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
  LEFT JOIN (SELECT ARRAY_AGG(ns.nspname || '.' || cls.relname) tbls, cfg.oid FROM (SELECT oid, unnest(extconfig) AS t FROM pg_extension) cfg
    JOIN pg_class cls ON cls.oid = cfg.t JOIN pg_namespace ns ON ns.oid = cls.relnamespace GROUP BY cfg.oid) cfg ON cfg.oid = e.oid
  WHERE extname NOT IN ('plpgsql', 'acidgate', 'pg_stat_statements');
--: columns
SELECT sa.* FROM pg_catalog.pg_stat_activity sa;
--: columns
SELECT db.oid, pg_database_size(db.oid) FROM pg_catalog.pg_database db WHERE datname = current_database();
SELECT l.pid, l.locktype, l.mode, l.granted, c.relname, d.datname FROM pg_catalog.pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
  LEFT JOIN pg_database d ON d.oid = l.database WHERE NOT l.granted AND datname = current_database();
--: columns
SELECT sum(numbackends) AS sessions, sum(xact_commit) AS commits, sum(blks_read) AS reads FROM pg_stat_database WHERE datname = current_database();

-- The data editor
--: binary
SELECT ARRAY[region, 'a b', NULL]::varchar[], 'pg_class'::regclass, '{}'::varchar[] FROM public.sales AS s ORDER BY s.id;
SELECT count(*) FROM public.sales AS s WHERE item ILIKE '%pen%';
--: given 9, 2, 'East'
UPDATE public.sales SET units = $1 WHERE id = $2 AND region = $3;
SELECT s.* FROM public.sales AS s ORDER BY s.units DESC LIMIT 200;
