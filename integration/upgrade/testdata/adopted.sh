#!/bin/bash
# Usage: adopted.sh GATEWAY, with ORC's csv-import on the PATH
#
# Makes adopted.tar.gz, a data directory with tables over other writers' files. The one beside this script is from commit 6b93a2e.
set -euo pipefail
gateway=$1 here=$(cd "$(dirname "$0")" && pwd) work=$(mktemp -d)
trap 'kill -9 $pid 2>/dev/null || true; rm -rf "$work"' EXIT

write() {
  mkdir -p "$work/data/$1"
  printf "$3\n" >"$work/rows.csv"
  csv-import "struct<k:int,v:$2>" "$work/rows.csv" "$work/data/$1/000000_0" >/dev/null
}
write nanos timestamp '1,2026-01-01 00:00:00.123456789\n2,2026-01-02 00:00:00'
write bytes string '1,caf\xe9\n2,tea'
write floats float '1,0.1'
write external timestamp '1,2026-01-01 00:00:00.123456789'

"$gateway" serve --data "$work/data" --listen 127.0.0.1:0 >"$work/out" &
pid=$!
until address=$(grep -oP 'jdbc:postgresql://\K[^/]+' "$work/out"); do sleep 0.1; done
run() { psql -qX -v ON_ERROR_STOP=1 "postgres://admin@$address/hive"; }

# The Julian 0001-01-01, in a file whose footer names no writer and no calendar, as those of Hive 2.
run <<<"CREATE TABLE source WITH (transactional=false, 'orc.compress'='NONE') AS SELECT 1 AS k, date '0001-12-30 BC' AS v"
mkdir "$work/data/days"
perl -0777 -pe 's/\x48\x9d\xd8\x02\x58\x02\x62\x08acidgate/"\x7a\x0e" . "\0" x 14/e' "$work"/data/warehouse/public.db/source/0* >"$work/data/days/000000_0"

run <<'SQL'
CREATE TABLE nanos (k int, v timestamp) LOCATION 'nanos' WITH (adopt);
CREATE TABLE bytes (k int, v string) LOCATION 'bytes' WITH (adopt);
CREATE TABLE floats (k int, v real) LOCATION 'floats' WITH (adopt);
CREATE TABLE days (k int, v date) LOCATION 'days' WITH (adopt);
CREATE EXTERNAL TABLE shared (k int, v timestamp) LOCATION 'external';
SQL
kill $pid
wait $pid || true
tar -C "$work/data" --sparse --owner=0 --group=0 --numeric-owner -c . | gzip -9n >"$here/adopted.tar.gz"
