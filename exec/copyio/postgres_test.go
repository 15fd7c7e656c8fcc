package copyio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/peer"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

var (
	text     = types.Of(types.Text)
	oneText  = []types.Field{{Name: "a", Type: text}}
	twoTexts = []types.Field{{Name: "a", Type: text}, {Name: "b", Type: text}}
	mixed    = []types.Field{{Name: "a", Type: types.Of(types.Int4)}, {Name: "b", Type: text}}
)

// parseOptions reads what follows STDIN or STDOUT in a COPY.
func parseOptions(tb testing.TB, options string, from bool) (Options, error) {
	tb.Helper()
	parsed, err := sql.Parse("COPY t FROM STDIN " + options)
	if err != nil {
		tb.Fatalf("%s: %v", options, err)
	}
	return ParseOptions(parsed[0].(*sql.Copy).Options, from)
}

func mustOptions(tb testing.TB, options string, from bool) Options {
	tb.Helper()
	o, err := parseOptions(tb, options, from)
	if err != nil {
		tb.Fatal(err)
	}
	return o
}

// pipe writes all that r reads, under those options.
func pipe(tb testing.TB, r *Reader, options string) (string, error) {
	var out strings.Builder
	w := NewWriter(&out, r.layout.columns, mustOptions(tb, options, false), time.UTC)
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			err = w.Close()
			return out.String(), err
		}
		if err == nil {
			err = w.Write(batch)
		}
		if err != nil {
			return "", err
		}
	}
}

// oracle is a table t on a real PostgreSQL.
type oracle struct {
	*testing.T
	conn    *pgconn.PgConn
	columns []types.Field
}

func newOracle(t *testing.T) *oracle {
	conn, err := pgconn.Connect(t.Context(), peer.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return &oracle{T: t, conn: conn}
}

func (p *oracle) exec(sql string) {
	if _, err := p.conn.Exec(p.Context(), sql).ReadAll(); err != nil {
		p.Fatal(err)
	}
}

func (p *oracle) use(columns []types.Field) {
	var definitions []string
	for _, c := range columns {
		definitions = append(definitions, c.Name+" "+c.Type.String())
	}
	p.columns = columns
	p.exec("DROP TABLE IF EXISTS t; CREATE TEMP TABLE t (" + strings.Join(definitions, ", ") + ")")
}

// postgres loads data and unloads it again.
func (p *oracle) postgres(data, in, out string) (string, error) {
	p.exec("BEGIN")
	defer p.exec("ROLLBACK")
	if _, err := p.conn.CopyFrom(p.Context(), strings.NewReader(data), "COPY t FROM STDIN "+in); err != nil {
		return "", err
	}
	var unloaded bytes.Buffer
	_, err := p.conn.CopyTo(p.Context(), &unloaded, "COPY t TO STDOUT "+out)
	return unloaded.String(), err
}

// describe shows an outcome, with an error's words and context if detailed.
func describe(output string, err error, detailed bool) string {
	var theirs *pgconn.PgError
	if err == nil {
		return fmt.Sprintf("%q", output)
	}
	e := sqlerr.From(err)
	if errors.As(err, &theirs) {
		e = &sqlerr.Error{Code: sqlerr.Code(theirs.Code), Message: theirs.Message, Where: theirs.Where}
	}
	if detailed {
		return fmt.Sprintf("%s %q %q", e.Code, e.Message, e.Where)
	}
	return string(e.Code)
}

// compare checks a round trip, with blocks large and tiny, and reports whether it succeeded.
func (p *oracle) compare(data, in, out string, detailed bool) bool {
	p.Helper()
	output, failure := p.postgres(data, in, out)
	want := describe(output, failure, detailed)
	for _, size := range []int{blockBytes, 1, 7} {
		r := NewReader(iotest.HalfReader(strings.NewReader(data)), "t", p.columns, mustOptions(p, in, true), time.UTC, time.Time{})
		r.blockBytes = size
		output, err := pipe(p, r, out)
		if got := describe(output, err, detailed); got != want {
			p.Fatalf("%q in %s out %s, blocks of %d:\n got %s\nwant %s", data, in, out, size, got, want)
		}
	}
	return failure == nil
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func TestRandomLinesAgreeWithPostgres(t *testing.T) {
	p, random := newOracle(t), rand.New(rand.NewPCG(1, 2))
	layouts := []string{
		"", "(DELIMITER ',', NULL 'x')", "(NULL '')", "(HEADER)", "CSV", "CSV HEADER", "(FORMAT csv, HEADER match)",
		`(FORMAT csv, ESCAPE '\')`, "(FORMAT csv, QUOTE '''', NULL 'x')", "(FORMAT csv, FORCE_NULL (a))",
		"(FORMAT csv, NULL 'x', FORCE_NOT_NULL (a), FORCE_NULL (a))", "(FORMAT csv, DELIMITER ';', ESCAPE 'x')",
	}
	outputs := []string{
		"", "(DELIMITER ',', HEADER)", "CSV", "CSV HEADER FORCE QUOTE *", `(FORMAT csv, ESCAPE '\', NULL 'x', FORCE_QUOTE (a))`, "(FORMAT binary)",
	}
	pieces := []string{
		"a", "b", "x", "1", "7", "é", " ", `""`, `"a,b"`, "\"\n\"", "\"\r\"", `\N`, `\\`, `\t`, `\101`, `\x4a`, `\xg`, `\b\f\v`,
		`"`, "'", `\`, `\.`, ".", ",", ";", "\t", "\n", "\r",
	}
	loaded, refused := 0, 0
	for _, columns := range [][]types.Field{oneText, twoTexts} {
		p.use(columns)
		for range 1500 {
			in, ending := pick(random, layouts...), pick(random, "\n", "\n", "\r\n", "\r")
			o := mustOptions(t, in, true)
			var data strings.Builder
			if o.matchHeader && random.IntN(4) > 0 {
				data.WriteString("a,b"[:2*len(columns)-1] + ending)
			}
			for range random.IntN(4) {
				for i := range columns {
					if i > 0 {
						data.WriteByte(o.delimiter)
					}
					for range random.IntN(3) {
						data.WriteString(pick(random, pieces...))
					}
				}
				data.WriteString(pick(random, ending, ending, ending, ending, ending, "", ending+`\.`+ending))
			}
			if p.compare(data.String(), in, pick(random, outputs...), true) {
				loaded++
			} else {
				refused++
			}
		}
	}
	if loaded < 500 || refused < 500 {
		t.Errorf("%d inputs loaded and %d were refused; the mix should have many of both", loaded, refused)
	}
}

func TestValueErrorsAgreeWithPostgres(t *testing.T) {
	p := newOracle(t)
	p.use(mixed)
	for _, data := range []string{
		"1\ta\nx\tb\n", "x\n", "99999999999\ta\n", strings.Repeat("é", 80) + "\ta\n", "1\t\\000\n", "1\t\\377\n",
		"1\t\\303\\251\n", "1\ta\n2\t\xff\n", "1\ta\x00\n", "1\t" + strings.Repeat("x", 200) + "\tc\n",
	} {
		p.compare(data, "", "", true)
	}
}

func TestBinaryAgreesWithPostgres(t *testing.T) {
	p := newOracle(t)
	p.use(mixed)
	const binary = "(FORMAT binary)"
	data, err := p.postgres("1\tone\n\\N\t\n3\t\\N\n", "", binary)
	if err != nil || !p.compare(data, binary, binary, true) {
		t.Fatal("PostgreSQL refused its own data", err)
	}
	p.compare(data+"x", binary, "", false)
	p.compare(signature+"\x00\x00\x00\x01\x00\x00\x00\x02xx"+data[len(binaryHeader):], binary, "", true)
	for i := range len(data) {
		// PostgreSQL takes a stray byte in place of a tuple for the end of the data. Here it is an error.
		if _, err := p.postgres(data[:i], binary, ""); err != nil || data[i-1] != 0xff && data[i] != 2 {
			p.compare(data[:i], binary, "", false)
		}
	}
	for i := range len(binaryHeader) + 2 {
		p.compare(data[:i]+"\x01"+data[i+1:], binary, "", false)
	}
}

func TestCharsetsAgreeWithPostgres(t *testing.T) {
	p := newOracle(t)
	p.use(oneText)
	for _, c := range charsets {
		option := fmt.Sprintf("(ENCODING '%s')", c.name)
		var defined []byte
		for b := 0x80; b <= 0xff; b++ {
			if _, err := c.decode(nil, []byte{byte(b)}); err == nil {
				defined = append(defined, byte(b))
			} else {
				p.compare(string([]byte{'a', byte(b), '\n'}), option, "", true)
			}
		}
		p.compare(string(defined), option, "", true)
		p.compare(string(defined), fmt.Sprintf("(ENCODING '%s')", c.alias), option, true)
		p.compare("語\n", "", option, true)
	}
}

func TestOptionsAgreeWithPostgres(t *testing.T) {
	p := newOracle(t)
	p.use(twoTexts)
	for _, options := range []string{
		"(FORMAT xml)", "(FORMAT)", "(FORMAT 'CSV')", "(colour 'red')", "(FORMAT csv, FORMAT csv)", "(HEADER 2)", "(HEADER 'yes')",
		"(HEADER 0)", "(HEADER OFF)", "(FREEZE false)", "(FREEZE 'x')", "(DELIMITER '')", "(DELIMITER '||')", "(DELIMITER 'é')",
		"(DELIMITER 'a')", "(DELIMITER '.')", "(DELIMITER 'N')", "(DELIMITER 'A')", `(DELIMITER E'\n')`, `(NULL E'\r')`, "(NULL 0)",
		"(QUOTE '\"')", "(ESCAPE '\"')", "CSV QUOTE ','", "CSV QUOTE ''", "CSV ESCAPE 'ab'", "CSV NULL '\"'", "CSV NULL ','",
		"(FORCE_QUOTE *)", "(FORCE_NULL (a))", "(FORCE_NOT_NULL (a))", "CSV FORCE QUOTE a", "CSV FORCE NOT NULL a, b",
		"CSV FORCE NULL a, a", "(FORMAT csv, FORCE_NULL a)", "(FORMAT binary, HEADER)", "(FORMAT binary, NULL '')",
		"(FORMAT binary, DELIMITER ',')", "(ENCODING 'nonsense')", "(ENCODING 'utf-8')", "WITH DELIMITER AS '|' NULL AS '' CSV",
	} {
		_, theirsIn := p.postgres("", options, "")
		_, theirsOut := p.postgres("", "", options)
		for from, theirs := range map[bool]error{true: theirsIn, false: theirsOut} {
			o, ours := parseOptions(t, options, from)
			if ours == nil {
				ours = o.Check(twoTexts)
			}
			if got, want := describe("", ours, true), describe("", theirs, true); got != want {
				t.Errorf("%s, from=%v:\n got %s\nwant %s", options, from, got, want)
			}
		}
	}
}
