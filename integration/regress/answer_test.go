package regress

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v5"
)

// answer is what a server made of a statement.
type answer struct {
	failure *pgconn.PgError
	// count is the number of rows in the command tag.
	count   int64
	columns []pgconn.FieldDescription
	rows    [][]string
	// unchecked says that the statement made an index whose definition was not checked.
	unchecked bool
}

const null = "<null>"

// describe prints an answer, leaving out the rows that the other has too.
func (a answer) describe(other answer) string {
	if a.failure != nil {
		return fmt.Sprintf("error %s: %s", a.failure.Code, a.failure.Message)
	}
	theirs := map[string]int{}
	for _, row := range other.rows {
		theirs[strings.Join(row, " | ")]++
	}
	var own, all []string
	for _, row := range a.rows {
		line := strings.Join(row, " | ")
		all = append(all, line)
		if theirs[line]--; theirs[line] < 0 {
			own = append(own, line)
		}
	}
	head := fmt.Sprintf("%d rows, %d of them only here", a.count, len(own))
	if len(own) == 0 {
		own = all
	}
	for _, line := range own[:min(len(own), 6)] {
		head += fmt.Sprintf("\n      %.300s", line)
	}
	return head
}

// compare gives the verdict on two answers that both succeeded.
func compare(sql string, want, got answer) verdict {
	if want.count != got.count || len(want.rows) != len(got.rows) || len(want.columns) != len(got.columns) {
		return different
	}
	rounded := inexactCall.MatchString(sql)
	equalIn := func(columns []int) func(a, b []string) bool {
		return func(a, b []string) bool {
			return !slices.ContainsFunc(columns, func(i int) bool { return !closeEnough(want.columns[i], a[i], b[i], rounded) })
		}
	}
	if !slices.EqualFunc(want.rows, got.rows, equalIn(sortColumns(sql, want.columns))) {
		return different
	}
	sorted := func(rows [][]string) [][]string { return slices.SortedFunc(slices.Values(rows), slices.Compare) }
	wanted, left := sorted(want.rows), sorted(got.rows)
	if slices.EqualFunc(wanted, left, slices.Equal) {
		return same
	}
	all := make([]int, len(want.columns))
	for i := range all {
		all[i] = i
	}
	equal := equalIn(all)
	for _, row := range wanted {
		i := slices.IndexFunc(left, func(candidate []string) bool { return equal(row, candidate) })
		if i < 0 {
			return different
		}
		left = slices.Delete(left, i, i+1)
	}
	return sameButPrecision
}

// sortColumns returns the result's columns that are the leading keys of the statement's ORDER BY.
func sortColumns(sql string, columns []pgconn.FieldDescription) (keys []int) {
	tree, err := pg.Parse(sql)
	if err != nil || len(tree.Stmts) != 1 {
		return nil
	}
	query := tree.Stmts[0].Stmt.GetSelectStmt()
	spelling := func(n *pg.Node) string { return location.ReplaceAllString(n.String(), "") }
	for _, clause := range query.GetSortClause() {
		key, i := clause.GetSortBy().Node, -1
		if position := key.GetAConst().GetIval(); position != nil {
			i = int(position.Ival) - 1
		} else if name := key.GetColumnRef().GetFields(); len(name) == 1 {
			i = slices.IndexFunc(columns, func(c pgconn.FieldDescription) bool { return c.Name == name[0].GetString_().GetSval() })
		}
		if i < 0 && len(query.TargetList) == len(columns) {
			i = slices.IndexFunc(query.TargetList, func(target *pg.Node) bool { return spelling(target.GetResTarget().Val) == spelling(key) })
		}
		if i < 0 || i >= len(columns) {
			break
		}
		keys = append(keys, i)
	}
	return keys
}

var (
	location = regexp.MustCompile(`location:\s*\d+|\s`)
	number   = regexp.MustCompile(`\d+(\.\d+)?(e[-+]\d+)?`)
	// tolerance is the relative error that each inexact type may have.
	tolerance = map[uint32]float64{pgtype.Float4OID: 1e-6, pgtype.Float4ArrayOID: 1e-6, pgtype.Float8OID: 1e-13, pgtype.Float8ArrayOID: 1e-13}
	// hasNumerics lists the types whose text may hold a numeric.
	hasNumerics = []uint32{pgtype.NumericOID, pgtype.NumericArrayOID, pgtype.RecordOID}
	// inexactCall matches the functions whose numerics PostgreSQL rounds to the places that it prints.
	inexactCall = regexp.MustCompile(`(?i)\b(exp|ln|log|sqrt)\(`)
	// variance matches the name of a column that has fewer right digits the closer together its values are.
	variance = regexp.MustCompile(`^(var_pop|var_samp|variance|stddev(_pop|_samp)?)$`)
)

// closeEnough reports whether two values differ at most in precision: floats in their last digits, and
// numerics in trailing zeros or beyond the sixteenth place or the 38th digit. If PostgreSQL has rounded
// its value a, b may also have more places.
func closeEnough(column pgconn.FieldDescription, a, b string, rounded bool) bool {
	if a == b {
		return true
	}
	relative, isFloat := tolerance[column.DataTypeOID]
	if variance.MatchString(column.Name) {
		relative = max(relative, 1e-8)
	}
	if rounded && column.DataTypeOID == pgtype.NumericOID && roundsTo(b, a) {
		return true
	}
	if !isFloat && !slices.Contains(hasNumerics, column.DataTypeOID) || number.ReplaceAllString(a, "0") != number.ReplaceAllString(b, "0") {
		return false
	}
	return slices.EqualFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), func(a, b string) bool {
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		allowed := big.NewRat(1, 1e16)
		if isFloat {
			allowed.Mul(x, new(big.Rat).SetFloat64(relative))
		} else if lastDigit := new(big.Rat).Mul(x, new(big.Rat).SetFloat64(1e-37)); lastDigit.Cmp(allowed) > 0 {
			allowed = lastDigit
		}
		return y.Abs(y.Sub(x, y)).Cmp(allowed) <= 0
	})
}

// roundsTo reports whether a number is within half a unit of the last place of another, or of its twentieth.
func roundsTo(exact, rounded string) bool {
	_, places, _ := strings.Cut(rounded, ".")
	x, okX := new(big.Rat).SetString(exact)
	y, okY := new(big.Rat).SetString(rounded)
	half, _ := new(big.Rat).SetString(fmt.Sprintf("0.5e-%d", min(len(places), 20)))
	return okX && okY && places != "" && x.Abs(x.Sub(x, y)).Cmp(half) <= 0
}

func TestCompare(t *testing.T) {
	table := func(rows string) (a answer) {
		a.columns = []pgconn.FieldDescription{{Name: "n", DataTypeOID: pgtype.NumericOID}, {Name: "s", DataTypeOID: pgtype.TextOID}}
		for row := range strings.SplitSeq(rows, ",") {
			a.rows = append(a.rows, strings.Fields(row))
		}
		return a
	}
	for _, c := range []struct {
		sql, want, got string
		verdict        verdict
	}{
		{"", "1 a,2 b", "2 b,1 a", same},
		{"", "1 a,1 a,2 b", "1 a,2 b,2 b", different},
		{"", "1 a,2.5 b", "2.50 b,1.0 a", sameButPrecision},
		{"", "1 1", "1 1.0", different},
		{"", "1 a", "-1 a", different},
		{"", "0.33333333333333 a", "0.3333333333 a", different},
		{"", "1000000000000000000000000000.12345678901234 a", "1000000000000000000000000000.1234567890 a", sameButPrecision},
		{"", "1000000000000000000000000000.12345678901234 a", "1000000000000000000000000000.12345679 a", different},
		{"", "0.00000001 a", "0.000000014 a", different},
		{"SELECT exp(x)", "0.00000001 a,0.00 b", "0.000000014 a,-0.001 b", sameButPrecision},
		{"SELECT exp(x)", "0.00000001 a", "0.000000016 a", different},
		{"SELECT * FROM t ORDER BY n", "1 a,1 b", "1 b,1 a", same},
		{"SELECT * FROM t ORDER BY n, 2", "1 a,1 b", "1 b,1 a", different},
		{"SELECT n + 1, s FROM t ORDER BY n + 1", "1 a,2 b", "2 b,1 a", different},
	} {
		if got := compare(cmp.Or(c.sql, "TABLE t"), table(c.want), table(c.got)); got != c.verdict {
			t.Errorf("%s: %s against %s is %q, want %q", c.sql, c.got, c.want, got, c.verdict)
		}
	}
}
