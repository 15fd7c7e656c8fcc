package oracle

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// widenings are series of types, each wider than the last, with values of the first.
var widenings = []struct{ types, values []string }{
	{[]string{"smallint", "int", "bigint", "numeric(19,0)", "numeric(25,3)"}, []string{"-32768", "0", "7", "32767"}},
	{[]string{"smallint", "real", "double precision"}, []string{"-3", "0", "9"}},
	{[]string{"real", "double precision"}, []string{"0.1", "-2.5", "NaN", "1e30"}},
	{[]string{"numeric(4,1)", "numeric(6,1)", "numeric(20,4)"}, []string{"-999.9", "0.5", "12"}},
	{[]string{"char(3)", "char(5)", "varchar(5)", "varchar(9)", "text"}, []string{"", "a", "b c", "żó"}},
	{[]string{"timestamp(0)", "timestamp(3)", "timestamp"}, []string{"1969-12-31 23:59:58", "2026-01-31 12:00:00"}},
	{[]string{"time(0)[]", "time[]"}, []string{"{}", "{01:02:03,NULL}"}},
	{[]string{"int[]", "bigint[]", "numeric(21,1)[]"}, []string{"{}", "{1,NULL}", "{-5}"}},
	{[]string{"boolean"}, []string{"t", "f"}},
}

// changing is a column of the table, and how far it has been widened.
type changing struct {
	name         string
	series, step int
}

// columnChanges makes random changes to one table's columns and rows, in both servers.
type columnChanges struct {
	*rand.Rand
	pair
	t       *testing.T
	columns []changing
	// saved has the columns at the start of the open transaction, and at each savepoint.
	saved [][]changing
	rows  int
}

func (c *columnChanges) do(format string, args ...any) {
	c.t.Helper()
	sql := fmt.Sprintf(format, args...)
	if !strings.HasPrefix(sql, "SELECT") {
		c.t.Log(sql)
	}
	if o := c.agree(c.t, sql, leniency{}); o.failed() || c.t.Failed() {
		c.t.Fatalf("%s: %s", sql, o)
	}
}

func (c *columnChanges) inGateway(sql string) {
	c.t.Helper()
	if o, message := run(c.t, c.gateway, sql, leniency{}); o.failed() {
		c.t.Fatalf("%s: %s", sql, message)
	}
	c.t.Log(sql)
}

func (c *columnChanges) value(column changing) string {
	values := widenings[column.series].values
	if i := c.IntN(len(values) + 1); i < len(values) {
		return "'" + values[i] + "'"
	}
	return "NULL"
}

// freeName draws from few names, so that they are used again.
func (c *columnChanges) freeName() string {
	for {
		name := string(rune('a' + c.IntN(7)))
		if !slices.ContainsFunc(c.columns, func(column changing) bool { return column.name == name }) {
			return name
		}
	}
}

func (c *columnChanges) alter() {
	if len(c.columns) < 2 || len(c.columns) < 6 && c.IntN(3) == 0 {
		column := changing{name: c.freeName(), series: c.IntN(len(widenings))}
		c.columns = append(c.columns, column)
		c.do("ALTER TABLE t ADD %s %s DEFAULT %s", column.name, widenings[column.series].types[0], c.value(column))
		return
	}
	i := c.IntN(len(c.columns))
	column := &c.columns[i]
	switch types, draw := widenings[column.series].types, c.IntN(6); {
	case draw == 0:
		c.do("ALTER TABLE t DROP %s", column.name)
		c.columns = slices.Delete(c.columns, i, i+1)
	case draw == 1:
		to := c.freeName()
		c.do("ALTER TABLE t RENAME %s TO %s", column.name, to)
		column.name = to
	case draw == 2:
		c.inGateway(fmt.Sprintf("ALTER TABLE t CHANGE %s %[1]s %s FIRST", column.name, types[column.step]))
	case column.step+1 < len(types):
		column.step += 1 + c.IntN(len(types)-column.step-1)
		// PostgreSQL would go on reading the literal as the former type.
		c.do("ALTER TABLE t ALTER %s DROP DEFAULT, ALTER %[1]s TYPE %s", column.name, types[column.step])
	default:
		c.do("ALTER TABLE t ALTER %s SET DEFAULT %s", column.name, c.value(*column))
	}
}

func (c *columnChanges) write() {
	column := c.columns[c.IntN(len(c.columns))]
	switch c.IntN(5) {
	case 0:
		c.do("UPDATE t SET %s = %s WHERE id %% 3 = %d", column.name, c.value(column), c.IntN(3))
	case 1:
		c.do("DELETE FROM t WHERE id %% 7 = %d", c.IntN(7))
	case 2:
		c.do("INSERT INTO t (id, p, %s) VALUES (%d, %[2]d %% 2, %s) ON CONFLICT (id) DO UPDATE SET %[1]s = excluded.%[1]s", column.name, c.IntN(c.rows+1), c.value(column))
	default:
		c.do("INSERT INTO t (id, p, %s) SELECT n, n %% 2, %s FROM generate_series(%d, %[3]d + 3) n", column.name, c.value(column), c.rows+1)
		c.rows += 4
	}
}

// control starts, ends or rolls back a transaction or a part of one.
func (c *columnChanges) control() {
	switch draw, depth := c.IntN(5), len(c.saved); {
	case depth == 0:
		c.do("BEGIN")
		c.saved = append(c.saved, slices.Clone(c.columns))
	case draw == 0:
		c.do("ROLLBACK")
		c.columns, c.saved = c.saved[0], nil
	case draw <= 2:
		c.do("COMMIT")
		c.saved = nil
	case draw == 3 || depth == 1:
		c.do("SAVEPOINT s%d", depth)
		c.saved = append(c.saved, slices.Clone(c.columns))
	default:
		depth = 1 + c.IntN(depth-1)
		c.do("ROLLBACK TO s%d", depth)
		c.columns, c.saved = slices.Clone(c.saved[depth]), c.saved[:depth+1]
	}
}

// compare reads all the rows, and then some through a filter that can skip files.
func (c *columnChanges) compare() {
	names := "id, p"
	for _, column := range c.columns {
		names += ", " + column.name
	}
	c.do("SELECT %s FROM t", names)
	column := c.columns[c.IntN(len(c.columns))]
	test := []string{"=", "=", "<", ">="}[c.IntN(4)] + " " + c.value(column)
	if strings.HasSuffix(test, "NULL") || strings.HasSuffix(widenings[column.series].types[0], "]") {
		test = []string{"IS NULL", "IS NOT NULL"}[c.IntN(2)]
	}
	// PostgreSQL's collation may order text otherwise.
	if strings.HasPrefix(widenings[column.series].types[0], "char") && !strings.HasPrefix(test, "IS") {
		test += ` COLLATE "C"`
	}
	c.do("SELECT id FROM t WHERE %s %s", column.name, test)
}

var layouts = []string{
	" PARTITIONED BY (p) CLUSTERED BY (id) INTO 2 BUCKETS WITH ('orc.bloom.filter.columns'='*')",
	" WITH ('write.buffer'='true')",
}

// TestChangingColumns has PostgreSQL as the model of a table whose columns change
// among writes, rollbacks, compactions and restarts.
func TestChangingColumns(t *testing.T) {
	url, server := peer.Postgres(t), harness.Start(t)
	for seed := range uint64(*seeds * len(layouts)) {
		c := &columnChanges{Rand: rand.New(rand.NewPCG(seed, 1))}
		passed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c.t, c.pair = t, connect(t, server, url)
			const create = "CREATE TABLE t (id int PRIMARY KEY, p int)"
			run(t, c.postgres, create, leniency{})
			c.inGateway(create + layouts[int(seed)%len(layouts)])
			c.alter()
			for range 120 {
				switch draw := c.IntN(40); {
				case draw < 14:
					c.alter()
				case draw < 30:
					c.write()
				case draw < 35 || len(c.saved) > 0:
					c.control()
				case draw < 39:
					// One that is not waited for runs across the next changes.
					c.inGateway("ALTER TABLE t COMPACT " + []string{"'minor'", "'major'", "'major' AND WAIT"}[c.IntN(3)])
				default:
					server.Restart()
					c.gateway = server.Connect().PgConn()
				}
				c.compare()
			}
			c.do("ROLLBACK")
			c.do("DROP TABLE t")
		})
		if !passed {
			return
		}
	}
}

// Drivers prepare a statement again if its error names PostgreSQL's routine.
func TestStalePreparedStatement(t *testing.T) {
	p := newPair(t)
	for _, change := range []string{"ADD c int", "ALTER a TYPE bigint", "RENAME b TO z"} {
		var got [2]string
		for i, conn := range []*pgconn.PgConn{p.postgres, p.gateway} {
			_, err := conn.Exec(t.Context(), "DEALLOCATE ALL; DROP TABLE IF EXISTS t; CREATE TABLE t (a int, b int)").ReadAll()
			if err == nil {
				_, err = conn.Prepare(t.Context(), "all", "SELECT * FROM t", nil)
			}
			if err == nil {
				_, err = conn.Exec(t.Context(), "ALTER TABLE t "+change).ReadAll()
			}
			var stale *pgconn.PgError
			if err != nil || !errors.As(conn.ExecPrepared(t.Context(), "all", nil, nil, nil).Read().Err, &stale) {
				t.Fatalf("%s: server %d ran the stale statement, or failed before it: %v", change, i, err)
			}
			got[i] = stale.Code + " " + stale.Routine
		}
		if got[0] != got[1] {
			t.Errorf("%s: PostgreSQL gives %s, and the gateway %s", change, got[0], got[1])
		}
	}
}
