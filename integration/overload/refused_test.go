package overload

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestARefusedParseLeavesNothingBehind(t *testing.T) {
	for name, sql := range map[string]string{
		"unread":   "SELECT 2 -- " + strings.Repeat("x", 17<<20),
		"unparsed": "SELECT '" + strings.Repeat("x", 10<<20) + "'",
	} {
		t.Run(name, func(t *testing.T) {
			s := startSmall(t)
			conn := s.Connect().PgConn()
			if _, err := conn.Prepare(t.Context(), "", "SELECT 1", nil); err != nil {
				t.Fatal(err)
			}
			if _, err := conn.Prepare(t.Context(), "", sql, nil); !isRefusal(err) {
				t.Fatalf("got %v, want a refusal", err)
			}
			// The session is idle now, and another needs most of the pool.
			expect(t, s.Conn, "SELECT "+heavy(), "t")
			err := conn.ExecPrepared(t.Context(), "", nil, nil, nil).Read().Err
			if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != "26000" {
				t.Errorf("running the unnamed statement gave %v", err)
			}
		})
	}
}
