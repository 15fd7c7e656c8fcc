package trino

// around1970 has times in and around the second that ORC cannot express in UTC, and in the one that it cannot an hour west.
const around1970 = `CREATE TABLE around_1970 AS SELECT t::timestamp FROM (VALUES ('1969-12-31 22:59:59.25'), ('1969-12-31 23:59:58.5'),
	('1969-12-31 23:59:59.5'), ('1970-01-01 00:00:00.5'), ('1800-01-01 00:00:00.5'), ('2026-07-01 00:00:00.5')) v(t)`

func (p pair) lastSecondOf1969() {
	p.SQL(around1970)
	for _, at := range []string{"1969-12-31 22:59:59.25", "1969-12-31 23:59:58.5", "1969-12-31 23:59:59.5", "1970-01-01 00:00:00.5", "1800-01-01 00:00:00.5", "2026-07-01 00:00:00.5"} {
		p.both("SELECT count(*) FROM around_1970 WHERE t = TIMESTAMP '"+at+"'", "1")
	}
}
