#!/bin/bash
# Usage: failures.sh GATEWAY
#
# Makes failures.tar.gz, a data directory with failed compactions, and a COLLATE clause that was not stored.
# The one beside this script is from commit 6b93a2e.
set -euo pipefail
gateway=$1 here=$(cd "$(dirname "$0")" && pwd) work=$(mktemp -d)
trap 'kill -9 $pid 2>/dev/null || true; rm -rf "$work"' EXIT

"$gateway" serve --data "$work/data" --listen 127.0.0.1:0 >"$work/out" &
pid=$!
until address=$(grep -oP 'jdbc:postgresql://\K[^/]+' "$work/out"); do sleep 0.1; done
run() { psql -qX -v ON_ERROR_STOP=1 "postgres://admin@$address/hive"; }

run <<'SQL'
CREATE TABLE words (plain text, c text COLLATE "C" CHECK (upper(c) <> c));
INSERT INTO words VALUES ('é', 'é');
INSERT INTO words VALUES ('z', 'z');
CREATE VIEW loud AS SELECT upper(c) AS c FROM words;
SQL
obstacle=$work/data/warehouse/public.db/words/base_0000002
mkdir "$obstacle" && echo obstacle >"$obstacle/bucket_00000"
for _ in 1 2; do
  if run <<<"ALTER TABLE words COMPACT 'major' AND WAIT"; then exit 1; fi
done
rm -r "$obstacle"
run <<<"SELECT * FROM loud; SHOW COMPACTIONS"
kill $pid
wait $pid || true
tar -C "$work/data" --sparse --owner=0 --group=0 --numeric-owner -c . | gzip -9n >"$here/failures.tar.gz"
