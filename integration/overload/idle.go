package overload

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

func init() {
	add(
		Case{"300 idle cursors", idleCursors(300, 1_000_000, "SELECT id, label FROM large")},
		Case{"300 idle cursors over a small table", idleCursors(300, 15_000, "SELECT id, label FROM large")},
		Case{"40 idle cursors over sorts", idleCursors(40, 200_000, "SELECT id, label FROM large ORDER BY -id DESC")},
		Case{"1,000 cursors `WITH HOLD`", heldCursors},
		Case{"300 suspended portals", suspendedPortals},
		Case{"60 clients that stop reading", stalledClients},
	)
}

// expectRoom checks that a query which wants most of the engine's memory gets it.
func expectRoom(tb testing.TB, s *Server) {
	tb.Helper()
	fill(tb, s, "small", 1000)
	expect(tb, s.Conn, selfJoin("small", "LEFT", 17), strconv.Itoa(17*labelBytes(1000)))
}

func idleCursors(cursors, fullRows int, query string) func(testing.TB, *Server) {
	return func(tb testing.TB, s *Server) {
		rows := sized(fullRows, min(fullRows, 100_000))
		fill(tb, s, "large", rows)
		conns := make([]*pgconn.PgConn, sized(cursors, cursors/8))
		for i := range conns {
			conns[i] = s.Connect().PgConn()
			expect(tb, conns[i], "BEGIN; DECLARE c CURSOR FOR "+query+"; FETCH 1 FROM c", "1|"+label(1))
		}
		expectRoom(tb, s)
		for _, i := range []int{0, len(conns) / 2, len(conns) - 1} {
			expectLabels(tb, conns[i].Exec(tb.Context(), "FETCH ALL FROM c"), 2, rows)
		}
	}
}

func heldCursors(tb testing.TB, s *Server) {
	const rows = 25_000
	fill(tb, s, "t", rows)
	for i := range sized(1000, 20) {
		ask(tb, s.Conn, fmt.Sprintf("DECLARE c%d CURSOR WITH HOLD FOR SELECT id, label FROM t", i))
	}
	for _, name := range []string{"c0", fmt.Sprint("c", sized(999, 19))} {
		expectLabels(tb, s.Conn.Exec(tb.Context(), "FETCH ALL FROM "+name), 1, rows)
	}
}

func suspendedPortals(tb testing.TB, s *Server) {
	rows, portals := sized(500_000, 100_000), sized(300, 40)
	fill(tb, s, "large", rows)
	conn := s.Connect().PgConn()
	ask(tb, conn, "BEGIN")
	for i := range portals {
		name := fmt.Sprint("p", i)
		conn.Frontend().Send(&pgproto3.Parse{Query: "SELECT id, label FROM large"})
		conn.Frontend().Send(&pgproto3.Bind{DestinationPortal: name})
		conn.Frontend().Send(&pgproto3.Execute{Portal: name, MaxRows: 10})
		conn.Frontend().Send(&pgproto3.Sync{})
		if err := conn.Frontend().Flush(); err != nil {
			tb.Fatal(err)
		}
		for ready := false; !ready; {
			msg, err := conn.ReceiveMessage(tb.Context())
			if _, failed := msg.(*pgproto3.ErrorResponse); failed || err != nil {
				tb.Fatalf("portal %d: %v, %v", i, msg, err)
			}
			_, ready = msg.(*pgproto3.ReadyForQuery)
		}
	}
	expectRoom(tb, s)
	expectLabels(tb, conn.Exec(tb.Context(), "FETCH ALL FROM p0"), 11, rows)
}

func stalledClients(tb testing.TB, s *Server) {
	rows := sized(1_000_000, 300_000)
	fill(tb, s, "large", rows)
	results := make([]*pgconn.MultiResultReader, sized(60, 6))
	for i := range results {
		query := "SELECT id, label FROM large"
		if i%30 == 1 {
			query += " ORDER BY -id DESC"
		}
		results[i] = s.Connect().PgConn().Exec(tb.Context(), query)
	}
	expectRoom(tb, s)
	for _, result := range results[:2] {
		expectLabels(tb, result, 1, rows)
	}
}
