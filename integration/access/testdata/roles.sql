-- Attributes.
admin> CREATE USER @ann PASSWORD 'pw'
admin> CREATE ROLE @bob WITH LOGIN ENCRYPTED PASSWORD 'pw' CONNECTION LIMIT 5 VALID UNTIL '2999-01-01 10:00+02' NOREPLICATION
admin> CREATE ROLE @boss LOGIN CREATEROLE PASSWORD 'pw' VALID UNTIL 'infinity'
admin> CREATE GROUP @staff ROLE @ann ADMIN @bob
admin> CREATE ROLE @root SUPERUSER NOINHERIT IN ROLE @staff
admin> CREATE ROLE "@Odd ""name"""
admin> SELECT rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolconnlimit, rolpassword, rolvaliduntil, rolconfig, oid::regrole FROM pg_roles WHERE rolname LIKE '@%' ORDER BY 1
admin> SELECT usename, usesuper, passwd, valuntil FROM pg_user WHERE usename LIKE '@%' ORDER BY 1
admin> CREATE USER @empty PASSWORD 'SCRAM-SHA-256$4096:MDEyMzQ1Njc4OWFiY2RlZg==$mmkwNZ9eys8fShBg9Gi0cHaAWDhEYEQs4PGPNGcYlXQ=:qj1hXa9eECTbbMf9gtR7DG8VdCLM+e8doWyKh7MSojY='
admin> SELECT rolname, rolpassword IS NULL, passwd IS NULL, usename FROM pg_authid LEFT JOIN pg_shadow ON usesysid = oid WHERE rolname LIKE '@%' ORDER BY 1
admin> DROP USER @empty
admin> SELECT has_sequence_privilege('pg_class', 'select')
admin> SELECT groname, cardinality(grolist) FROM pg_group WHERE groname LIKE '@%' ORDER BY 1
admin> SELECT roleid::regrole::text, member::regrole::text, grantor::regrole, admin_option FROM pg_auth_members WHERE roleid = '@staff'::regrole ORDER BY 1, 2
admin> CREATE ROLE @ann
admin> CREATE ROLE pg_mine
admin> CREATE ROLE public
admin> CREATE ROLE none
admin> CREATE ROLE current_user
admin> CREATE ROLE @x LOGIN NOLOGIN
admin> CREATE ROLE @x CONNECTION LIMIT -2
admin> CREATE ROLE @x VALID UNTIL 'soon'
admin> CREATE ROLE @x IN ROLE @nobody
admin> SELECT to_regrole('@x')
admin> ALTER ROLE @nobody LOGIN
admin> ALTER ROLE pg_read_all_data LOGIN
admin> DROP ROLE @nobody
admin> DROP ROLE IF EXISTS @nobody
admin> DROP ROLE pg_read_all_data
admin> DROP ROLE current_user

-- Who may manage roles.
ann> CREATE ROLE @x
ann> DROP ROLE @bob
ann> ALTER ROLE @bob PASSWORD 'mine'
ann> ALTER ROLE @ann CREATEROLE
ann> ALTER ROLE @ann PASSWORD 'pw' VALID UNTIL 'infinity'
ann> ALTER ROLE @ann CONNECTION LIMIT -1
ann> ALTER ROLE @bob SET statement_timeout = 1
ann> ALTER ROLE @bob RENAME TO @rob
ann> ALTER USER CURRENT_USER PASSWORD 'pw'
boss> CREATE ROLE @x SUPERUSER
boss> CREATE ROLE @x IN ROLE @root
boss> CREATE ROLE @x CREATEDB
boss> ALTER ROLE @x SUPERUSER
boss> ALTER ROLE @x NOCREATEDB CONNECTION LIMIT 1
boss> ALTER ROLE @root PASSWORD 'mine'
boss> ALTER ROLE @root SET statement_timeout = 1
boss> ALTER ROLE @root RENAME TO @mine
boss> GRANT @root TO @boss
boss> DROP ROLE @root
boss> DROP ROLE @boss
boss> ALTER ROLE @boss RENAME TO @chief
boss> ALTER ROLE @x RENAME TO @ann
boss> ALTER ROLE @x RENAME TO @y
boss> DROP ROLE @y, "@Odd ""name"""

-- Membership.
ann> GRANT @staff TO @boss
bob> GRANT @staff TO @boss
bob> GRANT @staff TO @boss
bob> REVOKE @staff FROM @boss
bob> REVOKE @staff FROM @boss
admin> GRANT @ann TO @staff
admin> GRANT @ann TO @ann
admin> GRANT @staff TO PUBLIC
admin> REVOKE ADMIN OPTION FOR @staff FROM @bob
bob> GRANT @staff TO @boss
admin> CREATE ROLE @all ROLE @staff
admin> ALTER ROLE @bob NOINHERIT
admin> SELECT a, b, pg_has_role(a::name, b::name, 'usage'), pg_has_role(a::name, b::name, 'member'), pg_has_role(a::name, b::name, 'member with admin option') FROM unnest('{@ann,@bob,@boss,@staff,@root}'::text[]) a, unnest('{@ann,@staff,@all}'::text[]) b ORDER BY 1, 2
ann> SELECT * FROM information_schema.enabled_roles ORDER BY 1
ann> SELECT * FROM information_schema.applicable_roles ORDER BY 1, 2
admin> CREATE TABLE t (a int); GRANT SELECT ON t TO @all
ann> SELECT * FROM t
bob> SELECT * FROM t

-- SET ROLE.
bob> SET ROLE @ann
bob> SET ROLE @nobody
bob> SET ROLE @all
bob> SELECT current_user, session_user, current_role, current_setting('role'), current_setting('is_superuser'), (SELECT count(*) FROM t)
bob> RESET ALL
bob> SHOW role
bob> SET ROLE @staff
bob> RESET ROLE
bob> SELECT current_user, current_setting('role')
bob> BEGIN; SET LOCAL ROLE @staff; SELECT current_user
bob> COMMIT; SELECT current_user
bob> BEGIN; SET ROLE @staff; SAVEPOINT s; SET ROLE NONE; ROLLBACK TO s; SELECT current_user
bob> ROLLBACK; SELECT current_user
bob> SELECT set_config('role', '@ann', false)
bob> SELECT set_config('session_authorization', '@ann', false)
bob> SELECT set_config('is_superuser', 'on', false)
bob> SELECT set_config('role', '@staff', false)
bob> SELECT current_user
bob> DISCARD ALL
bob> SELECT current_user
bob> SET SESSION AUTHORIZATION @ann
bob> SET SESSION AUTHORIZATION @bob
admin> SET SESSION AUTHORIZATION @boss
admin> SELECT current_user, session_user, current_setting('is_superuser')
admin> SELECT * FROM t
admin> SET ROLE @staff
admin> RESET SESSION AUTHORIZATION
admin> SELECT current_user, current_setting('is_superuser')

-- A role's settings.
admin> CREATE USER @bi PASSWORD 'pw'; ALTER ROLE @bi SET statement_timeout = '1min'; ALTER ROLE @bi SET search_path TO a, "B"; ALTER ROLE @bi SET timezone = 'Asia/Tokyo'
admin> ALTER ROLE @bi SET statement_timeout = 'long'
admin> ALTER ROLE @bi SET no_such = 1
admin> ALTER ROLE @bi RESET timezone
admin> SELECT rolconfig FROM pg_roles WHERE rolname = '@bi'
bi> SELECT current_setting('statement_timeout'), current_setting('search_path')
bi> ALTER ROLE @bi RESET ALL
admin> SELECT count(*) FROM pg_db_role_setting WHERE setrole = '@bi'::regrole

-- All of it is transactional.
admin> BEGIN; CREATE ROLE @z; GRANT SELECT ON t TO @z; SAVEPOINT s; REVOKE ALL ON t FROM @all; DROP ROLE @all
ann> SELECT count(*), to_regrole('@z') FROM t
admin> ROLLBACK TO s; SELECT relacl FROM pg_class WHERE relname = 't'
admin> ROLLBACK; SELECT relacl, to_regrole('@z') FROM pg_class WHERE relname = 't'
admin> BEGIN READ ONLY; GRANT SELECT ON t TO @bob
admin> ROLLBACK
admin> DROP ROLE @staff
ann> SELECT * FROM t
