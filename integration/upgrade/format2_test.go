package upgrade

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"acidgate/integration/harness"
)

// eachOf runs a test on the data directory that a script in testdata made, and on a restore of its backup.
func eachOf(t *testing.T, script string, test func(*testing.T, *harness.Server)) {
	t.Run("directory", func(t *testing.T) {
		test(t, harness.StartWith(t, harness.Config{Dir: unpack(t, "testdata/"+script+".tar.gz")}))
	})
	t.Run("backup", func(t *testing.T) {
		archive, dir := filepath.Join(t.TempDir(), "backup.tar"), filepath.Join(t.TempDir(), "data")
		must(t, os.WriteFile(archive, gunzip(t, "testdata/"+script+".backup.gz"), 0o600))
		if out, err := harness.Command(t, "restore", "--data", dir, "--in", archive).CombinedOutput(); err != nil {
			t.Fatalf("gateway restore: %v\n%s", err, out)
		}
		test(t, harness.StartWith(t, harness.Config{Dir: dir}))
	})
}

func TestFormat2(t *testing.T) {
	eachOf(t, "format2", func(t *testing.T, server *harness.Server) {
		expectFormat2Whole(t, server)
		server.Kill()
		server.Restart()
		expectFormat2Whole(t, server)

		expect(t, server.URL(),
			"INSERT INTO visits (page, day) VALUES ('/c', '2026-01-02') RETURNING id > 3", "t",
			"SELECT nextval('tickets') > 105", "t",
			"INSERT INTO shop.orders VALUES (3, 'twice', 1)", "23505",
			"INSERT INTO shop.orders VALUES (9, 'owes', -1)", "23514",
			"INSERT INTO events VALUES (3, 'twice', 0)", "23505",
			"INSERT INTO moments (id, at) VALUES (3, '2025-01-01 00:00+00')", "23514",
			"INSERT INTO moments (id, at) VALUES (3, '2026-03-01 00:00+00') RETURNING exact", "2026-01-01 00:00:00+00",
			"UPDATE amounts SET n = n + 1 WHERE id < 3", "",
			"ALTER TABLE amounts COMPACT 'major' AND WAIT", "",
			"SELECT n FROM amounts WHERE id < 3 ORDER BY id", "1234567890123456789012345679 1.0123456789",
			"UPDATE parts SET cost = 2 WHERE id = 1", "",
			"ALTER TABLE parts COMPACT 'major' AND WAIT", "",
			"SELECT * FROM parts ORDER BY id", "1|2.00|open 5000000000|1.25|sold",
			"CHECK ALL TABLES", "")
	})
}

func expectFormat2Whole(t *testing.T, server *harness.Server) {
	t.Helper()
	const orders = "SELECT * FROM shop.orders ORDER BY id"
	expect(t, server.URL(),
		orders, "1|acme|11.00 3|initech|30.00 4|nobody|40.00",
		"SELECT * FROM shop.orders FOR SYSTEM_VERSION AS OF 4 ORDER BY id", "1|acme|10.00 2|globex|20.00 3|initech|30.00",
		"SELECT * FROM visits ORDER BY id", "1|/|2026-01-01 3|/b|2026-01-03",
		"SELECT * FROM classic ORDER BY n", "1 2",
		"SELECT * FROM parts ORDER BY id", "1|9.50|open 5000000000|1.25|sold",
		"SELECT n FROM amounts ORDER BY id", "1234567890123456789012345678 0.0123456789 -999999999999999999999999999.9999999999 1.5 ",
		"SELECT n = 234567890123456789012345679.5123456790, total = 81 FROM totals", "t|t",
		"SELECT words = repeat('long text ', 4000) FROM wordy", "t",
		"SELECT id, at, exact FROM moments ORDER BY id", "1|2026-01-01 00:00:00+00|2026-01-01 00:00:00+00 2|2026-06-01 12:00:00+00|2026-01-01 00:00:00+00",
		"SELECT * FROM exact_moments", "2",
		"SELECT id, left(what, 9), length(what), n FROM events ORDER BY id",
		"1|flushed|7|1 3|buffered|8|1234567890123456789012345678.0123456789 4|long text|40000|0.0000000001",
		"CHECK ALL TABLES", "")
	reader := url.URL{Scheme: "postgres", User: url.UserPassword("reader", "opens"), Host: server.Addr(), Path: "hive"}
	expect(t, reader.String(), "SELECT id FROM shop.large ORDER BY id", "3 4", "SELECT count(*) FROM classic", "2", orders, "42501")
}
