#!/bin/bash
# Usage: format2.sh GATEWAY
#
# Makes format2.tar.gz, a data directory that a kill left, and format2.backup.gz, a backup with data of the same version.
# Those beside this script are from commit 6b93a2e.
set -euo pipefail
gateway=$1 here=$(cd "$(dirname "$0")" && pwd) work=$(mktemp -d)
trap 'kill -9 $pid 2>/dev/null || true; rm -rf "$work"' EXIT

start() {
  "$gateway" serve --data "$work/data" --listen 127.0.0.1:0 >"$work/out" &
  pid=$!
  until address=$(grep -oP 'jdbc:postgresql://\K[^/]+' "$work/out"); do sleep 0.1; done
  url=postgres://admin@$address/hive
}
run() { psql -qX -v ON_ERROR_STOP=1 -v long="$(printf 'long text %.0s' $(seq 4000))" "$url"; }

start
run <<'SQL'
CREATE DATABASE shop;
CREATE TABLE shop.orders (id bigint PRIMARY KEY, customer text NOT NULL DEFAULT 'nobody', total numeric(12,2) CHECK (total >= 0))
  CLUSTERED BY (id) INTO 2 BUCKETS TBLPROPERTIES ('history.retention'='36500 days');
INSERT INTO shop.orders VALUES (1, 'acme', 10), (2, 'globex', 20), (3, 'initech', 30);
UPDATE shop.orders SET total = 11 WHERE id = 1;
ALTER TABLE shop.orders COMPACT 'major' AND WAIT;
DELETE FROM shop.orders WHERE id = 2;
INSERT INTO shop.orders (id, total) VALUES (4, 40);
CREATE VIEW shop.large AS SELECT * FROM shop.orders WHERE total > 20;

CREATE TABLE visits (id serial, page text) PARTITIONED BY (day date);
INSERT INTO visits (page, day) VALUES ('/', '2026-01-01'), ('/a', '2026-01-02');
INSERT INTO visits (page, day) VALUES ('/b', '2026-01-03');
ALTER TABLE visits DROP PARTITION (day = '2026-01-02');
CREATE SEQUENCE tickets START 100 INCREMENT 5;
SELECT nextval('tickets'), nextval('tickets');

CREATE TABLE classic (n int) TBLPROPERTIES ('transactional'='false');
INSERT INTO classic VALUES (1), (2);

CREATE TABLE parts (id int, note varchar(10), price decimal(6,2), UNIQUE (id));
INSERT INTO parts VALUES (1, 'rush', 9.50);
ALTER TABLE parts ADD COLUMN state text NOT NULL DEFAULT 'open', ALTER COLUMN id TYPE bigint, DROP COLUMN note;
ALTER TABLE parts RENAME COLUMN price TO cost;
INSERT INTO parts VALUES (5000000000, 1.25, 'sold');

CREATE TABLE amounts (id int, n numeric);
INSERT INTO amounts VALUES (1, 1234567890123456789012345678), (2, 0.0123456789), (3, -999999999999999999999999999.9999999999), (4, 1.5), (5, NULL);
CREATE TABLE totals AS SELECT sum(n) AS n, (SELECT sum(total) FROM shop.orders) AS total FROM amounts;

CREATE ROLE readers;
CREATE ROLE reader LOGIN PASSWORD 'opens' IN ROLE readers;
GRANT USAGE ON SCHEMA shop TO readers;
GRANT SELECT ON shop.large TO readers;
GRANT SELECT, INSERT ON classic TO reader;

-- The secret makes secret.key.
ALTER TABLE classic SET TBLPROPERTIES ('etl.password'='word');

-- A definition of over 32 KB lies in Badger's value log.
CREATE VIEW wordy AS SELECT :'long'::text AS words;
SQL
# What came so far is then in a table file of Badger's, and what follows in its log.
kill $pid
wait $pid
start
run <<SQL
SET TIME ZONE 'Asia/Tokyo';
CREATE TABLE moments (id int, at timestamptz DEFAULT '2026-01-01 09:00' CHECK (at >= '2026-01-01 09:00'),
  exact timestamptz DEFAULT '2026-01-01 00:00+00', made timestamptz DEFAULT 'now', written timestamptz DEFAULT now(),
  CONSTRAINT made_before CHECK (made <= 'now'::timestamptz + interval '1000 years'));
INSERT INTO moments (id) VALUES (1);
INSERT INTO moments (id, at) VALUES (2, '2026-06-01 12:00+00');
CREATE VIEW late_moments AS SELECT id FROM moments WHERE at > '2026-06-01 20:00';
CREATE VIEW exact_moments AS SELECT id FROM moments WHERE at > '2026-06-01 11:00+00';
CREATE VIEW past_moments AS SELECT id FROM moments WHERE made <= 'now';
RESET TIME ZONE;

CREATE TABLE events (id int PRIMARY KEY, what text, n numeric) TBLPROPERTIES ('write.buffer'='true');
INSERT INTO events VALUES (1, 'flushed', 1), (2, 'deleted', 2);
CHECKPOINT;
-- These rest in the write buffer, as long as the rest of the script takes less than 800 ms.
INSERT INTO events VALUES (3, 'buffered', 1234567890123456789012345678.0123456789);
INSERT INTO events VALUES (4, :'long', 0.0000000001);
DELETE FROM events WHERE id = 2;
\! "$gateway" backup --url "$url" --with-data --out "$work/backup"; kill -9 $pid
SQL
wait $pid || true
[ "$(ls "$work/data/warehouse/public.db/events" | wc -l)" = 1 ] || { echo "the buffer was flushed; run this again" >&2; exit 1; }
tar -C "$work/data" --sparse --owner=0 --group=0 --numeric-owner -c . | gzip -9n >"$here/format2.tar.gz"
gzip -9n <"$work/backup" >"$here/format2.backup.gz"
