package monitoring

import (
	"fmt"
	"testing"

	"acidgate/integration/harness"
)

func TestWriteBufferIsInherited(t *testing.T) {
	w := start(t, "", "--set", "write.buffer=true")
	w.run("a", `CREATE CATALOG lake WITH ('write.buffer'='false'); CREATE DATABASE lake.quick WITH DBPROPERTIES ('write.buffer'='TRUE')`)
	for _, c := range []struct {
		table, properties string
		buffers           bool
	}{
		{"hive.public.t", "", true}, {"lake.public.t", "", false}, {"lake.quick.t", "", true},
		{"lake.quick.own", "WITH (write.buffer=false)", false}, {"classic", "WITH (transactional=false)", false},
	} {
		w.run("a", "CREATE TABLE "+c.table+" (a int) "+c.properties)
		before := w.scrape()[flushes]
		w.run("a", "INSERT INTO "+c.table+" VALUES (1)", "CHECKPOINT")
		harness.Eventually(t, fmt.Sprintf("%+v to show", c), func() bool { return w.scrape()[flushes] > before == c.buffers })
	}
}

const flushes = "write_buffer_flushes_total{outcome=succeeded}"
