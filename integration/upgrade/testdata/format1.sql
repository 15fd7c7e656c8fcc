-- format1.tar.gz is the data directory that commit eb33655 left after this script and a clean stop.
CREATE DATABASE shop;
CREATE TABLE shop.orders (id bigint PRIMARY KEY, customer text NOT NULL DEFAULT 'nobody', total numeric(12,2) CHECK (total >= 0))
  CLUSTERED BY (id) INTO 2 BUCKETS;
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

CREATE TABLE classic (n int) TBLPROPERTIES ('transactional'='false');
INSERT INTO classic VALUES (1), (2);

CREATE ROLE reader LOGIN PASSWORD 'opens';
GRANT USAGE ON SCHEMA shop TO reader;
GRANT SELECT ON shop.large TO reader;
