package sql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"acidgate/sql/sqlerr"
)

// unpackAll replaces each run by its items, and counts the runs.
func unpackAll(tree proto.Message) (runs int) {
	_ = protorange.Range(tree.ProtoReflect(), func(path protopath.Values) error {
		message, ok := path.Index(-1).Value.Interface().(protoreflect.Message)
		if !ok {
			return nil
		}
		var list *[]*pg.Node
		switch m := message.Interface().(type) {
		case *pg.List:
			list = &m.Items
		case *pg.A_ArrayExpr:
			list = &m.Elements
		case *pg.SelectStmt:
			list = &m.ValuesLists
		default:
			return nil
		}
		if CountItems(*list) > len(*list) {
			runs++
		}
		*list = slices.Collect(Items(*list))
		return nil
	})
	return runs
}

func TestPackedListsAreWhatPostgreSQLParses(t *testing.T) {
	plain := []string{
		"1", "-1", "- 7", "0", "-0", "2147483647", "2147483648", "-2147483648", "1.50", "-1.5e-3", "1E9", "''", "'it''s, (x]'", "'é'", "NULL", "True",
		"$3", "'2020-01-01'::date", "1 :: INT", "null::text", "'1'::interval", "'1'::float", "/* , */ 2 -- )\n", "DEFAULT",
	}
	for name := range plainTypes() {
		plain = append(plain, "'1'::"+name)
	}
	slices.Sort(plain)
	other := []string{"1 + 1", "-1::int", "E'\\n'", "'a'\n'b'", "x", "1.", "0x1f", "f(1, 2, 3, 4, 5, 6)", "'1'::int[]", "1::numeric(3)", "null is null", "- - 1", "(1)"}
	random := rand.New(rand.NewPCG(3, 4))
	item := func() string {
		if random.IntN(20) == 0 {
			return other[random.IntN(len(other))]
		}
		return plain[random.IntN(len(plain))]
	}
	list := func(item func() string) string {
		items := make([]string, 120)
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, ", ")
	}
	row := func() string { return "(" + item() + "," + item() + ")" }
	for form, packs := range map[string]bool{
		"SELECT x IN (%[1]s) AND y NOT IN (%[1]s), 'é' FROM t":           true,
		"SELECT ARRAY[%[1]s], 1, 2, 3, 4, 5, 6":                          true,
		"INSERT INTO t VALUES %[2]s RETURNING (1), (2), (3), (4), (5)":   true,
		"SELECT 1 IN (VALUES %[2]s ORDER BY (1), (2), (3), (4), (5), 6)": true,
		"SELECT 1 IN (SELECT 1, 2, 3, 4, 5, 6), t.in(1, 2, 3, 4, 5, 6)":  false,
		"SELECT 1 IN ((SELECT 1) ORDER BY 1, 1, 1, 1, 1, 1)":             false,
		"SELECT t.values(1), (2), (3), (4), (5), (6)":                    false,
	} {
		text := form
		if packs {
			text = fmt.Sprintf(form, list(item), list(row))
		}
		text += strings.Repeat(" ", MaxUnpackedText)
		want, err := pg.Parse(text)
		if err != nil {
			t.Fatal(form, err)
		}
		statements, err := Parse(text)
		if err != nil {
			t.Fatal(form, err)
		}
		var got, expected proto.Message
		if insert, ok := statements[0].(*Insert); ok {
			got, expected = insert.Stmt, want.Stmts[0].Stmt.GetInsertStmt()
		} else {
			got, expected = statements[0].(*Select).Stmt, want.Stmts[0].Stmt.GetSelectStmt()
		}
		if runs := unpackAll(got); runs > 0 != packs || !proto.Equal(got, expected) {
			t.Errorf("%s has %d packed lists, or another tree than pg_query's", form, runs)
		}
	}
}

func TestMistakeAfterAPackedListHasItsPosition(t *testing.T) {
	text := "SELECT 1 IN (" + strings.Repeat("1, ", MaxUnpackedText) + "2 3)"
	if _, err := Parse(text); err == nil || sqlerr.From(err).Position != len(text)-1 {
		t.Errorf("got %#v", err)
	}
}
