package upgrade

import (
	"testing"

	"acidgate/integration/harness"
)

// Format 3 has a record for each event, write id and buffered write, and no log.
func TestFormat3(t *testing.T) {
	eachOf(t, "format3", func(t *testing.T, server *harness.Server) {
		expect(t, server.URL(),
			"SELECT * FROM events ORDER BY id", "1|flushed 3|buffered",
			"INSERT INTO events VALUES (3, 'twice')", "23505",
			"INSERT INTO events VALUES (4, 'later')", "",
			"INSERT INTO orders (total) VALUES (30) RETURNING id > 2", "t")
		for _, stop := range []func(){func() { server.Kill() }, func() { server.Stop() }} {
			stop()
			server.Restart()
			expect(t, server.URL(),
				"SELECT * FROM events ORDER BY id", "1|flushed 3|buffered 4|later",
				"SELECT total FROM orders ORDER BY id", "11 30",
				"SELECT * FROM orders FOR SYSTEM_VERSION AS OF 3 ORDER BY id", "1|10 2|20",
				"SELECT total FROM orders FOR SYSTEM_TIME AS OF now() ORDER BY id", "11 30",
				"SELECT total, _change_type FROM table_changes('orders', 3) ORDER BY _version, 2", "10|delete 11|insert 20|delete 30|insert",
				"CHECK ALL TABLES", "")
		}
	})
}
