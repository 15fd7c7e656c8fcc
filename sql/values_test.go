package sql

import (
	"math/rand/v2"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

func TestPlainInsertsParseAsInPostgres(t *testing.T) {
	openings := []string{
		"INSERT INTO t VALUES", " insert into a.b.\"C\" (x, \"y z\") values ", "/* é */INSERT/**/INTO t(values)VALUES\n", "INSERT INTO values VALUES",
		"INSERT INTO select VALUES", "INSERT INTO a.b.c.d VALUES", "INSERT INTO t (order) VALUES", "INSERT INTO t (select) VALUES", `INSERT INTO U&"\0061" VALUES`,
	}
	literals := []string{
		"0", "-0", "7", "- 7", "007", "00000000000007", "2147483647", "2147483648", "-2147483647", "-2147483648", "99999999999999999999", "1.50", "-0.0",
		"''", "'a'", "''''", "'it''s'", `'\'`, "'żółw; --'", "NULL", "true", "FALSE", "$1", "$12", "$0",
		"1.", ".5", "1e3", "1_000", "0x1F", "1a", "+1", "- -1", "-'1'", "-", "'a'\n'b'", "''\n''", "'a' 'b'", `E'\n'`, "B'1'", "$$a$$", "DEFAULT", "1+1", "",
	}
	endings := []string{"", "", "", " ", ";", ",", ")", " RETURNING 1", " LIMIT 1"}
	r := rand.New(rand.NewPCG(1, 1))
	var taken int
	for range 4000 {
		rows := make([]string, 1+r.IntN(2))
		for i := range rows {
			values := make([]string, 1+r.IntN(2))
			for j := range values {
				values[j] = literals[r.IntN(len(literals))]
			}
			rows[i] = "(" + strings.Join(values, ", ") + ")"
		}
		text := openings[r.IntN(len(openings))] + strings.Join(rows, ",") + endings[r.IntN(len(endings))]
		p := newParser(text)
		p.load()
		got := p.plainInsert()
		if got == nil {
			continue
		}
		taken++
		want, err := pg.Parse(text)
		if err != nil || !proto.Equal(got, want.Stmts[0].Stmt.GetInsertStmt()) {
			t.Fatalf("%s\n got %v\nwant %v (%v)", text, got, want, err)
		}
	}
	if taken < 200 {
		t.Fatalf("only %d statements were plain", taken)
	}
}
