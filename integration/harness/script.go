package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// script is the state of one running file.
type script struct {
	// server is nil on PostgreSQL.
	server  *Server
	clients *Clients
	// buffered gives the tables a write buffer.
	buffered bool
	// cold says that the table t has yet to get the commits that make it buffer.
	cold bool
	// blocked holds the command that each waiting connection was given.
	blocked map[string]datadriven.TestData
}

// RunScript runs a script on a fresh gateway.
func RunScript(t *testing.T, path string) {
	server := Start(t)
	(&script{server: server, clients: server.Clients()}).run(t, path)
}

// RunScriptBuffered is RunScript with a write buffer for each table that is
// created with nothing after its columns.
func RunScriptBuffered(t *testing.T, path string) {
	server := Start(t)
	(&script{server: server, clients: server.Clients(), buffered: true}).run(t, path)
}

// RunScriptUnderLoad is RunScript for one whose first command fills a table t. That
// table then gets small commits until write.buffer=auto has turned to the memtable.
func RunScriptUnderLoad(t *testing.T, path string) {
	server := Start(t, WithMetrics...)
	(&script{server: server, clients: server.Clients(), cold: true}).run(t, path)
}

var firstColumn = regexp.MustCompile(`CREATE TABLE t \((\w+)`)

func (s *script) warmUp(t *testing.T, create string) {
	update := Request{SQL: fmt.Sprintf("UPDATE t SET %[1]s = %[1]s", firstColumn.FindStringSubmatch(create)[1])}
	Eventually(t, "the table to buffer", func() bool {
		for range Burst / 4 {
			if outcome := s.clients.Run("", update); outcome.Err != nil {
				t.Fatal(outcome.Err)
			}
		}
		return s.server.HasBuffered()
	})
}

var plainCreate = regexp.MustCompile(`(?m)(CREATE TABLE \w+ \((?:[^()]|\([^()]*\))*\))(;|$)`)

// RunScriptOnPostgres runs a script on an empty database of a real PostgreSQL.
func RunScriptOnPostgres(t *testing.T, path, url string) {
	(&script{clients: PostgresClients(t, url)}).run(t, path)
}

var commands = map[string]func(*script, *testing.T, *datadriven.TestData) string{
	"exec":    (*script).statement,
	"query":   (*script).statement,
	"copy":    (*script).statement,
	"await":   (*script).await,
	"restart": (*script).restart,
	"send":    (*script).sendMessages,
	"cancel": func(s *script, t *testing.T, d *datadriven.TestData) string {
		s.clients.Cancel(connOf(t, d))
		return ""
	},
	"disconnect": func(s *script, t *testing.T, d *datadriven.TestData) string {
		s.clients.Disconnect(connOf(t, d))
		return ""
	},
}

var options = strings.Fields(`conn blocks retry extended rowsort names types notices escaped
	message detail hint position where kill set ready until`)

func (s *script) run(t *testing.T, path string) {
	s.blocked = map[string]datadriven.TestData{}
	datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
		command := commands[d.Cmd]
		if command == nil {
			d.Fatalf(t, "unknown command %q", d.Cmd)
		}
		for _, arg := range d.CmdArgs {
			if !slices.Contains(options, arg.Key) {
				d.Fatalf(t, "unknown option %q", arg.Key)
			}
		}
		output := command(s, t, d)
		if s.cold {
			s.cold = false
			s.warmUp(t, d.Input)
		}
		return output
	})
	for name := range s.clients.pending {
		t.Errorf("%s: the statement of connection %q was never awaited", path, name)
	}
}

func connOf(t *testing.T, d *datadriven.TestData) (name string) {
	d.MaybeScanArgs(t, "conn", &name)
	return name
}

func (s *script) statement(t *testing.T, d *datadriven.TestData) string {
	name, request := connOf(t, d), Request{SQL: d.Input, Extended: d.HasArg("extended")}
	if s.buffered {
		request.SQL = plainCreate.ReplaceAllString(request.SQL, "$1 WITH (write.buffer=true)$2")
	}
	if d.Cmd == "copy" {
		request.SQL, request.CopyData, _ = strings.Cut(d.Input+"\n", "\n")
	}
	if d.HasArg("escaped") {
		var err error
		if request.CopyData, err = strconv.Unquote(`"` + strings.NewReplacer("\n", "", `"`, `\"`).Replace(request.CopyData) + `"`); err != nil {
			d.Fatalf(t, "the data has a bad escape: %v", err)
		}
	}
	if d.HasArg("blocks") {
		if !s.clients.Block(name, request) {
			return "did not block\n" + render(s.clients.Await(name), d)
		}
		s.blocked[name] = *d
		return "blocked"
	}
	run := func() string { return render(s.clients.Run(name, request), d) }
	output := run()
	for deadline := time.Now().Add(Patience); d.HasArg("retry") && output != d.Expected && time.Now().Before(deadline); output = run() {
		time.Sleep(10 * time.Millisecond)
	}
	return output
}

func (s *script) await(t *testing.T, d *datadriven.TestData) string {
	name := connOf(t, d)
	started := s.blocked[name]
	started.CmdArgs = slices.Concat(started.CmdArgs, d.CmdArgs)
	return render(s.clients.Await(name), &started)
}

func (s *script) restart(t *testing.T, d *datadriven.TestData) string {
	if s.server == nil {
		d.Fatalf(t, "only the gateway can be restarted")
	}
	if d.HasArg("kill") {
		s.server.Kill()
	}
	settings, _ := d.Arg("set")
	for _, setting := range settings.Vals {
		s.server.Args = append(s.server.Args, "--set", setting)
	}
	s.server.Restart()
	for name := range s.clients.conns {
		s.clients.Disconnect(name)
	}
	s.clients = s.server.Clients()
	return ""
}

// render prints an outcome as a command asks.
func render(o Outcome, d *datadriven.TestData) string {
	var lines []string
	if d.HasArg("notices") {
		for _, notice := range o.Notices {
			lines = append(lines, renderError(notice, d)...)
		}
	}
	switch {
	case o.Err != nil:
		lines = append(lines, renderError(o.Err, d)...)
	case d.Cmd == "query":
		lines = append(lines, renderRows(o, d)...)
	case o.Tag != "":
		lines = append(lines, o.Tag)
	}
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

func renderError(e *pgconn.PgError, d *datadriven.TestData) []string {
	lines := []string{strings.ToLower(e.Severity) + " " + e.Code}
	for _, field := range [][2]string{
		{"message", e.Message}, {"detail", e.Detail}, {"hint", e.Hint}, {"position", fmt.Sprint(e.Position)}, {"where", e.Where},
	} {
		if d.HasArg(field[0]) && field[1] != "" {
			lines = append(lines, field[0]+": "+field[1])
		}
	}
	return lines
}

func renderRows(o Outcome, d *datadriven.TestData) []string {
	var names, typeNames, header, rows []string
	for _, c := range o.Columns {
		names, typeNames = append(names, c.Name), append(typeNames, typeName(c.DataTypeOID, c.TypeModifier))
	}
	if d.HasArg("names") {
		header = append(header, strings.Join(names, " | "))
	}
	if d.HasArg("types") {
		header = append(header, strings.Join(typeNames, " | "))
	}
	for _, row := range o.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			switch {
			case cell == nil:
				cells[i] = "NULL"
			case *cell == "":
				cells[i] = `""`
			default:
				cells[i] = *cell
			}
		}
		rows = append(rows, strings.Join(cells, " | "))
	}
	for line := range strings.Lines(o.CopyData) {
		rows = append(rows, strings.TrimSuffix(line, "\n"))
	}
	if d.HasArg("rowsort") {
		slices.Sort(rows)
	}
	return append(header, rows...)
}

// typeName spells a type as pg_type does, with its modifiers.
func typeName(oid uint32, modifier int32) string {
	t, ok := pgtype.NewMap().TypeForOID(oid)
	switch {
	case !ok:
		return fmt.Sprint("oid ", oid)
	case modifier < 0:
		return t.Name
	case strings.HasSuffix(t.Name, "numeric"):
		return fmt.Sprintf("%s(%d,%d)", t.Name, (modifier-4)>>16, (modifier-4)&0xffff)
	case strings.HasSuffix(t.Name, "char"):
		modifier -= 4
	}
	return fmt.Sprintf("%s(%d)", t.Name, modifier)
}
