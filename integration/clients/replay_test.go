package clients

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"acidgate/integration/harness"
)

// Each file in testdata/replay holds statements of the shapes that one tool
// sends. Each ends with a semicolon at the end of a line, must succeed on
// PostgreSQL, and must give PostgreSQL's columns, rows and tag. CATALOG_NAME stands
// for the name of the database. Comments before a statement may say more:
//
//	--: given EXPRESSION, ...   the values of its parameters
//	--: only PATTERN            compare only the rows that match
//	--: columns                 the rows are each server's own; there must be some
//	--: binary                  ask for binary results
func replays(t *testing.T) {
	files, err := filepath.Glob("testdata/replay/*.sql")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".sql"), func(t *testing.T) {
			gateway, postgres := pair(t)
			ours, theirs := gateway.player(t), postgres.player(t)
			for statement := range strings.SplitSeq(strings.TrimSuffix(read(t, "sales.sql")+read(t, "replay/"+filepath.Base(file)), ";\n"), ";\n") {
				want, err := theirs.play(statement)
				if err != nil {
					t.Fatalf("%s\nPostgreSQL: %v", statement, err)
				}
				got, err := ours.play(statement)
				if err != nil {
					got = err.Error()
				}
				expect(t, fmt.Sprintf("%.150q", statement), got, postgres.translate(want))
			}
		})
	}
}

// player is a connection that replays statements.
type player struct {
	t       *testing.T
	conn    *pgconn.PgConn
	catalog string
}

func (s side) player(t *testing.T) player {
	t.Helper()
	return player{t, harness.Connect(t, s.url.String()).PgConn(), s.catalog()}
}

var directive = regexp.MustCompile(`(?m)^--: (\w+) ?(.*)$`)

func (p player) play(statement string) (string, error) {
	statement = strings.ReplaceAll(statement, "CATALOG_NAME", p.catalog)
	options := map[string]string{}
	for _, match := range directive.FindAllStringSubmatch(statement, -1) {
		options[match[1]] = match[2]
	}
	var params [][]byte
	if list, given := options["given"]; given {
		values := p.conn.ExecParams(p.t.Context(), "SELECT "+list, nil, nil, nil, nil).Read()
		if values.Err != nil {
			return "", values.Err
		}
		params = values.Rows[0]
	}
	format := int16(pgtype.TextFormatCode)
	if _, binary := options["binary"]; binary {
		format = pgtype.BinaryFormatCode
	}
	reader := p.conn.ExecParams(p.t.Context(), statement, params, nil, nil, []int16{format})
	fields := slices.Clone(reader.FieldDescriptions())
	result := reader.Read()
	if result.Err != nil {
		return "", result.Err
	}

	var lines []string
	for _, f := range fields {
		if ownColumns[f.Name] {
			f.DataTypeOID = 0
		}
		lines = append(lines, fmt.Sprint(f.Name, " ", f.DataTypeOID))
	}
	if _, columns := options["columns"]; columns {
		return fmt.Sprintln(strings.Join(lines, "\n"), len(result.Rows) > 0), nil
	}
	only := regexp.MustCompile(options["only"])
	for _, row := range result.Rows {
		if line := showRow(fields, row); only.MatchString(line) {
			lines = append(lines, line)
		}
	}
	if options["only"] == "" {
		lines = append(lines, result.CommandTag.String())
	}
	return strings.Join(lines, "\n"), nil
}

// ownColumns describe how a server stores things, or are differences that docs/clients.md lists.
var ownColumns = func() map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(`reltype relam relfilenode relpages reltuples reltoastrelid relfrozenxid relminmxid
		attoptions attmissingval client_addr conbin ev_action datfrozenxid datminmxid datcollate nspowner`) {
		set[name] = true
	}
	return set
}()

func showRow(fields []pgconn.FieldDescription, row [][]byte) string {
	// PostgreSQL fixes the OIDs below this, but for that of the schema public.
	const firstFree, public = 9999, 2200
	cells := make([]string, len(row))
	for i, cell := range row {
		oid, _ := strconv.Atoi(string(cell))
		switch f := fields[i]; {
		case ownColumns[f.Name]:
		case cell == nil:
			cells[i] = "NULL"
		case f.Format == pgtype.BinaryFormatCode:
			cells[i] = fmt.Sprintf("%q", cell)
		case f.DataTypeOID == pgtype.OIDOID && (oid >= firstFree || oid == public):
			cells[i] = "OID"
		default:
			cells[i] = string(cell)
		}
	}
	return strings.Join(cells, "|")
}
