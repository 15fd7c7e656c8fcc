#!/bin/bash
# Usage: format3.sh GATEWAY
#
# Makes format3.tar.gz, a data directory that a kill left with rows in a write buffer, and format3.backup.gz,
# a backup with data of the same version. Those beside this script are from commit 168ce04.
set -euo pipefail
gateway=$1 here=$(cd "$(dirname "$0")" && pwd) work=$(mktemp -d)
trap 'kill -9 $pid 2>/dev/null || true; rm -rf "$work"' EXIT

"$gateway" serve --data "$work/data" --listen 127.0.0.1:0 >"$work/out" &
pid=$!
until address=$(grep -oP 'jdbc:postgresql://\K[^/]+' "$work/out"); do sleep 0.1; done
url=postgres://admin@$address/hive

psql -qX -v ON_ERROR_STOP=1 "$url" <<SQL
CREATE TABLE orders (id serial PRIMARY KEY, total int) TBLPROPERTIES ('history.retention'='36500 days');
INSERT INTO orders (total) VALUES (10), (20);
UPDATE orders SET total = 11 WHERE id = 1;
ALTER TABLE orders COMPACT 'major' AND WAIT;
DELETE FROM orders WHERE id = 2;
CREATE TABLE events (id int PRIMARY KEY, what text) TBLPROPERTIES ('write.buffer'='true');
INSERT INTO events VALUES (1, 'flushed'), (2, 'flushed');
CHECKPOINT;
-- These rest in the write buffer, as long as the rest of the script takes less than 800 ms.
INSERT INTO events VALUES (3, 'buffered');
DELETE FROM events WHERE id = 2;
\! "$gateway" backup --url "$url" --with-data --out "$work/backup"; kill -9 $pid
SQL
wait $pid || true
[ "$(ls "$work/data/warehouse/public.db/events" | wc -l)" = 1 ] || { echo "the buffer was flushed; run this again" >&2; exit 1; }
tar -C "$work/data" --sparse --owner=0 --group=0 --numeric-owner -c . | gzip -9n >"$here/format3.tar.gz"
gzip -9n <"$work/backup" >"$here/format3.backup.gz"
