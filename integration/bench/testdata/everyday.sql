-- What dashboards ask of the table in events.sql, one query a line.
SELECT * FROM ev ORDER BY ts DESC LIMIT 20;
SELECT * FROM ev WHERE rid = md5(($rows / 9 * 7)::text)::uuid;
-- DuckDB: SELECT * FROM ev WHERE rid = md5(($rows // 9 * 7)::text)::uuid;

-- Times
SELECT to_char(ts, 'YYYY-MM'), count(*) FROM ev GROUP BY 1 ORDER BY 1;
-- DuckDB: SELECT strftime(ts, '%Y-%m'), count(*) FROM ev GROUP BY 1 ORDER BY 1;
SELECT floor(extract(epoch FROM ts) / 86400), avg(score) FROM ev GROUP BY 1 ORDER BY 1;
SELECT date_trunc('day', ts), count(*), sum(amount) FROM ev GROUP BY 1 ORDER BY 1;
SELECT (ts AT TIME ZONE 'America/New_York')::date, count(*) FROM ev GROUP BY 1 ORDER BY 1;
SELECT extract(dow FROM ts), extract(hour FROM ts), count(*) FROM ev GROUP BY 1, 2 ORDER BY 1, 2;
SELECT date_bin('6 hours', ts, timestamptz '2026-01-01 00:00+00'), count(*) FROM ev GROUP BY 1 ORDER BY 1;
-- DuckDB: SELECT time_bucket(interval '6 hours', ts, timestamptz '2026-01-01 00:00+00'), count(*) FROM ev GROUP BY 1 ORDER BY 1;
SELECT kind, count(*) FROM ev WHERE ts >= timestamptz '2026-01-03 00:00+00' AND ts < timestamptz '2026-01-10 00:00+00' GROUP BY 1 ORDER BY 1;
SELECT max(span) FROM (SELECT max(ts) - min(ts) AS span FROM ev GROUP BY uid) t;

-- JSON
SELECT props->>'os', count(*) FROM ev GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM ev WHERE props @> '{"os": "os3"}';
-- DuckDB: SELECT count(*) FROM ev WHERE json_contains(props, '{"os": "os3"}');
SELECT props->'geo'->>'cc', avg((props->>'n')::int) FROM ev GROUP BY 1 ORDER BY 1;
SELECT props->'geo', count(*) FROM ev WHERE props ? 'os' GROUP BY 1 ORDER BY 1;
-- DuckDB: SELECT props->'geo', count(*) FROM ev WHERE json_exists(props, 'os') GROUP BY 1 ORDER BY 1;

-- Text
SELECT count(*) FROM ev WHERE url ILIKE '%SHOP3%';
SELECT regexp_replace(url, '^https://([^/]+)/.*$', '\1'), count(*) FROM ev GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM ev WHERE url ~ '/p/[0-9]{3}\?';
-- DuckDB: SELECT count(*) FROM ev WHERE regexp_matches(url, '/p/[0-9]{3}\?');
SELECT split_part(url, '/', 3), count(*) FROM ev GROUP BY 1 ORDER BY 1;
SELECT upper(kind) || ':' || substring(url, 9, 5), count(*) FROM ev WHERE url LIKE '%/p/1%' GROUP BY 1 ORDER BY 1;
SELECT max(amount::text), max(ts::text) FROM ev;
SELECT concat(kind, '-', uid % 10), max(length(url)) FROM ev GROUP BY 1 ORDER BY 1;

-- Arrays
SELECT t, count(*) FROM ev, unnest(tags) t GROUP BY 1 ORDER BY 1;
-- DuckDB: SELECT t, count(*) FROM ev, unnest(tags) u(t) GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM ev WHERE 't3' = ANY(tags);
SELECT count(*) FROM ev WHERE tags && ARRAY['t3', 'u5'];
SELECT tags[1], max(array_to_string(tags, ',')), sum(cardinality(tags)) FROM ev GROUP BY 1 ORDER BY 1;
-- DuckDB: SELECT tags[1], max(array_to_string(tags, ',')), sum(len(tags)) FROM ev GROUP BY 1 ORDER BY 1;

-- Numbers
SELECT kind, round(stddev(amount), 2), round(sum(amount / 3), 2) FROM ev GROUP BY 1 ORDER BY 1;
SELECT sum(ln(1 + score)), sum(power(score, 2)), sum(sqrt(amount)) FROM ev;
SELECT kind, sum(round(amount * 1.19, 2)), avg(amount), count(*) FILTER (WHERE score > 0.5) FROM ev GROUP BY 1 ORDER BY 1;
SELECT width_bucket(amount, 0, 1000, 20), count(*) FROM ev GROUP BY 1 ORDER BY 1;
-- DuckDB: SELECT floor(amount / 50) + 1, count(*) FROM ev GROUP BY 1 ORDER BY 1;
SELECT kind, percentile_cont(0.95) WITHIN GROUP (ORDER BY score) FROM ev GROUP BY 1 ORDER BY 1;
SELECT round(score::numeric, 1), count(*) FROM ev GROUP BY 1 ORDER BY 1;
-- DuckDB: SELECT round(score::numeric(18,15), 1), count(*) FROM ev GROUP BY 1 ORDER BY 1;

-- Users
SELECT kind, count(DISTINCT uid) FROM ev GROUP BY 1 ORDER BY 1;
SELECT uid, sum(amount) FROM ev WHERE kind = 'buy' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
SELECT CASE WHEN amount < 10 THEN 'small' WHEN amount < 500 THEN 'usual' ELSE 'large' END, count(*) FROM ev GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM (SELECT kind, lag(kind) OVER (PARTITION BY uid ORDER BY ts) AS before FROM ev) t WHERE kind IS DISTINCT FROM before;
