-- Look-ups of one table, in the forms that psql, JDBC and ORMs use. $oid is that of line_items.
SELECT relname, relkind FROM pg_class WHERE relname = 'line_items'
SELECT relname, relkind FROM pg_class WHERE relname IN ('line_items_pkey', 'line_items_id_seq', 'pg_type', 'absent')
SELECT relname FROM pg_class WHERE relname::text = ANY (ARRAY['line_items', 'orders'])
SELECT relname FROM pg_class WHERE oid = 'line_items_pkey'::regclass
SELECT relname FROM pg_class WHERE oid = to_regclass('public.' || quote_ident('recent'))
SELECT nspname, relname FROM pg_class c LEFT JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relname OPERATOR(pg_catalog.~) '^(line_items)$' COLLATE pg_catalog.default AND pg_table_is_visible(c.oid)
SELECT relname FROM pg_class WHERE relname ~ '^(line_itemsx?.*)$'
SELECT relname FROM pg_class WHERE relname LIKE 't_1'
SELECT relname FROM pg_class WHERE relname LIKE 'line\_it_ms%'
SELECT c.relchecks, c.relhasindex, tc.relname FROM pg_class c LEFT JOIN pg_class tc ON (c.reltoastrelid = tc.oid) WHERE c.oid = '$oid'
SELECT a.attname, format_type(a.atttypid, a.atttypmod), (SELECT count(*) FROM pg_attrdef d WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum AND a.atthasdef) FROM pg_attribute a WHERE a.attrelid = '$oid' AND a.attnum > 0
SELECT c2.relname, i.indisprimary, pg_get_indexdef(i.indexrelid, 0, true), pg_get_constraintdef(con.oid, true), contype FROM pg_class c, pg_class c2, pg_index i LEFT JOIN pg_constraint con ON (conrelid = i.indrelid AND conindid = i.indexrelid AND contype IN ('p','u','x')) WHERE c.oid = '$oid' AND c.oid = i.indrelid AND i.indexrelid = c2.oid
SELECT conname, conrelid::regclass FROM pg_constraint c WHERE confrelid IN (SELECT pg_partition_ancestors('orders') UNION ALL VALUES ('orders'::regclass)) AND contype = 'f'
SELECT c.oid::regclass FROM pg_class c, pg_inherits i WHERE c.oid = i.inhparent AND i.inhrelid = '$oid'
SELECT * FROM (SELECT c.relname, a.attname, row_number() OVER (PARTITION BY a.attrelid ORDER BY a.attnum) AS n, def.adnum, dsc.description, t.typtype FROM pg_namespace n JOIN pg_class c ON (c.relnamespace = n.oid) JOIN pg_attribute a ON (a.attrelid = c.oid) JOIN pg_type t ON (a.atttypid = t.oid) LEFT JOIN pg_attrdef def ON (a.attrelid = def.adrelid AND a.attnum = def.adnum) LEFT JOIN pg_description dsc ON (c.oid = dsc.objoid AND a.attnum = dsc.objsubid) LEFT JOIN pg_class dc ON (dc.oid = dsc.classoid AND dc.relname = 'pg_class') WHERE c.relkind IN ('r','v') AND a.attnum > 0 AND n.nspname LIKE 'public' AND c.relname LIKE 'line_items') c WHERE attname LIKE '%'
SELECT attname FROM pg_attribute WHERE attnum > 0 AND attrelid = (SELECT oid FROM pg_class WHERE relname = 'recent')
SELECT attname FROM pg_attribute a JOIN (SELECT conrelid, unnest(conkey) AS n FROM pg_constraint WHERE conname = 'line_items_pkey') k ON a.attrelid = k.conrelid AND a.attnum = k.n
SELECT s.relname FROM pg_class s JOIN pg_depend d ON d.objid = s.oid WHERE d.refobjid = 'line_items'::regclass AND s.relkind = 'S'
SELECT DISTINCT v.relname FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class v ON v.oid = r.ev_class WHERE d.refobjid = 'orders'::regclass
SELECT indexname FROM pg_indexes WHERE tablename = 'line_items'
SELECT tablename FROM pg_tables WHERE tablename = 'orders'
SELECT table_type FROM information_schema.tables WHERE table_schema = 'public' AND table_name = 'recent'
SELECT column_name, data_type FROM information_schema.columns WHERE table_name = 'line_items'
SELECT tc.constraint_type, kcu.column_name, ccu.table_name FROM information_schema.table_constraints tc JOIN information_schema.key_column_usage kcu USING (constraint_name) JOIN information_schema.constraint_column_usage ccu USING (constraint_name) WHERE tc.table_name = 'line_items'
SELECT constraint_name FROM information_schema.constraint_column_usage WHERE table_name = 'orders'
SELECT count(*) FROM information_schema.table_constraints tc JOIN information_schema.check_constraints cc USING (constraint_name) WHERE tc.table_name = 'line_items'
-- These say nothing of which tables are wanted.
!SELECT count(*) FROM pg_class c LEFT JOIN pg_index i ON i.indrelid = c.oid AND c.relname = 'orders' WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace
!SELECT count(*) FROM pg_index i RIGHT JOIN pg_class c ON i.indrelid = c.oid AND c.relname = 'orders' WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace
!SELECT relname FROM pg_class WHERE relname = 'orders' OR relname LIKE '%ecent'
!SELECT relname FROM pg_class WHERE relname ~ '^(orders|recent)$'
!SELECT relname FROM pg_class WHERE relname ~ '^(x)?recent$'
!SELECT count(*) FROM pg_depend WHERE refobjid = 'public'::regnamespace AND classid = 'pg_class'::regclass
!SELECT c.relname FROM pg_class c, (SELECT 1) one LEFT JOIN pg_class x ON x.relname = 'absent' WHERE c.relname = coalesce(x.relname, 'orders') AND c.relname LIKE '%s'
!SELECT c.relname, i.indrelid FROM pg_class c LEFT JOIN pg_index i ON false WHERE true AND c.relname LIKE '%items'
!SELECT conname FROM pg_constraint WHERE confrelid = 0 AND conname LIKE 'line_items%key'
