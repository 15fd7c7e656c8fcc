package upgrade

import (
	"testing"

	"acidgate/integration/harness"
)

// A bare numeric column of format 2 keeps its 10 places, and a copy of it can grow.
func TestFormat2Numerics(t *testing.T) {
	server := harness.StartWith(t, harness.Config{Dir: unpack(t, "testdata/format2.tar.gz")})
	expect(t, server.URL(),
		"INSERT INTO amounts VALUES (6, 1 / 3.0) RETURNING n", "0.3333333333",
		"INSERT INTO amounts SELECT 7, id / 7.0 FROM amounts WHERE id = 1 RETURNING n", "0.1428571429",
		"INSERT INTO amounts VALUES (8, 0.12345678901)", "22003",
		"INSERT INTO amounts SELECT 8, n * 0.5 FROM amounts WHERE id = 2", "22003",
		"INSERT INTO totals (total) SELECT n FROM amounts WHERE id = 2", "22003",
		"CREATE TABLE small AS SELECT n FROM amounts WHERE id = 2", "",
		"INSERT INTO small VALUES (1 / 3.0) RETURNING n", "0.33333333333333333333")
}

// Format 2 stored times without their offsets. Every session reads them in UTC.
func TestFormat2Definitions(t *testing.T) {
	server := harness.StartWith(t, harness.Config{Dir: unpack(t, "testdata/format2.tar.gz")})
	for _, zone := range []string{"UTC", "Asia/Tokyo", "America/Los_Angeles"} {
		expect(t, server.URL(),
			"SET TIME ZONE '"+zone+"'", "",
			"SELECT count(*) FROM late_moments", "0",
			"SELECT count(*) > 1 FROM past_moments", "t",
			"INSERT INTO moments (id, at) VALUES (3, '2026-01-01 08:59+00')", "23514",
			"INSERT INTO moments (id) VALUES (3) RETURNING at = '2026-01-01 09:00+00'", "t")
	}
}
