-- What a dump must carry, beside schema.sql and sales.sql.
INSERT INTO shop.kinds VALUES (true, -1, 2, 3, 'NaN', '-Infinity', 1.5, 7, 1.25, E'tab\t, line\n\\. and é', 'v', 'seven', 'c', '\x00ff',
  'infinity', '24:00', '01:02:03.45', '0044-03-15 12:00 BC', '2026-01-01', '2026-03-29 03:30+02', gen_random_uuid(), '{"a":  1}', '{"b": [null]}',
  '{1,NULL}', '{"a b",""}', NULL);
INSERT INTO shop.kinds DEFAULT VALUES;
CREATE TABLE people (
  name varchar(40) COLLATE "C" NOT NULL DEFAULT 'nobody',
  status varchar(8) DEFAULT 'new' CHECK (status IN ('new', 'gone')),
  "user" text CHECK ("user" LIKE '_%' AND length("user") BETWEEN 1 AND 9),
  born date DEFAULT CURRENT_DATE,
  score numeric(4,1) DEFAULT -1,
  tags text[] DEFAULT '{}'
) WITH (fillfactor = 70, autovacuum_enabled = false);
INSERT INTO people (name, "user", born) VALUES ('O''Neil', 'on', '1990-01-01');
CREATE TABLE ratios (r numeric CHECK (r > 0), big numeric);
INSERT INTO ratios VALUES (1.5, 1), (20 / 7.0, 1234567890123456789012345678), (1 / 3.0, NULL);
CREATE UNLOGGED TABLE scratch (n integer);
CREATE VIEW shop.summary AS SELECT region, count(*) FILTER (WHERE paid) AS paid, sum(price * units) AS total
  FROM sales s JOIN orders o ON o.id = s.id * 10 WHERE extract(year FROM sold) > 2000 AND item !~~ 'x%' GROUP BY region;
GRANT SELECT ON people TO PUBLIC;
CREATE TABLE keyed (
  id serial PRIMARY KEY,
  ticket bigint GENERATED ALWAYS AS IDENTITY (START WITH 100 INCREMENT BY 10),
  email varchar(40) NOT NULL UNIQUE,
  team int, seat int,
  CONSTRAINT "One Seat" UNIQUE NULLS NOT DISTINCT (team, seat)
);
INSERT INTO keyed (email, team, seat) VALUES ('a@example.com', 1, NULL), ('b@example.com', 1, 2);
CREATE INDEX keyed_email ON keyed (lower(email), team DESC) WHERE seat > 0;
CREATE UNIQUE INDEX keyed_ticket ON keyed (ticket);
COMMENT ON INDEX keyed_email IS 'For searches';
CREATE SEQUENCE shop.invoices AS integer START 5 CYCLE;
SELECT nextval('shop.invoices');
GRANT USAGE ON SEQUENCE shop.invoices TO PUBLIC;
