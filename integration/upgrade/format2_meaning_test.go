package upgrade

import (
	"strings"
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

// Format 2 accepted COLLATE "C" and did not store it. Such a column, and what is built on it, mean what they did.
func TestFormat2Collations(t *testing.T) {
	server := harness.StartWith(t, harness.Config{Dir: unpack(t, "testdata/failures.tar.gz")})
	expect(t, server.URL(),
		"SELECT c FROM loud ORDER BY c", "Z É",
		"INSERT INTO words VALUES ('ü', 'ü')", "",
		`ALTER TABLE words ALTER COLUMN plain TYPE text COLLATE "C"`, "")
	server.Restart()
	expect(t, server.URL(), "SELECT upper(plain), upper(c) FROM words ORDER BY c", "Z|Z é|É ü|Ü")
}

// Format 2 did not store why a compaction failed, so none of its failures passes for a shortage.
func TestFormat2FailedCompactions(t *testing.T) {
	server := harness.StartWith(t, harness.Config{Dir: unpack(t, "testdata/failures.tar.gz"), Args: []string{
		"--set", "hive.compactor.delta.num.threshold=1", "--set", "hive.compactor.check.interval=10ms", "--set", "hive.compactor.initiator.failed.retry.time=0",
	}})
	harness.Eventually(t, "the initiator to give up", func() bool { return strings.Contains(server.Log(), "has stopped compacting") })
	expect(t, server.URL(),
		"SELECT state FROM sys.compactions WHERE error_message LIKE '%is in the way%'", "failed failed",
		"ALTER TABLE words COMPACT 'major' AND WAIT", "",
		"SELECT c FROM words ORDER BY c", "z é",
		"CHECK ALL TABLES", "")
}
