package compaction

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

// commits are one insert and then updates, with the rows that each leaves.
var commits = []struct {
	statement string
	rows      []string
}{
	{"INSERT INTO %s VALUES (1, 'a'), (2, 'b')", []string{"1 a", "2 b"}},
	{"UPDATE %s SET v = 'c' WHERE id = 1", []string{"1 c", "2 b"}},
	{"UPDATE %s SET v = 'd' WHERE id = 2", []string{"1 c", "2 d"}},
	{"UPDATE %s SET v = 'e' WHERE id = 1", []string{"1 e", "2 d"}},
	{"UPDATE %s SET v = 'f' WHERE id = 2", []string{"1 e", "2 f"}},
}

// hudiTable is a table with a threshold of three commits.
type hudiTable struct {
	client
	server  *harness.Server
	name    string
	commits int
}

func newHudiTable(t *testing.T, server *harness.Server, name string, inline, scheduleInline bool) *hudiTable {
	h := &hudiTable{client: connect(t, server), server: server, name: name}
	h.run(fmt.Sprintf(`CREATE TABLE %s (id int, v string) TBLPROPERTIES ('hoodie.compact.inline.max.delta.commits'='3',
		'hoodie.compact.inline'='%t', 'hoodie.compact.schedule.inline'='%t')`, name, inline, scheduleInline))
	return h
}

func (h *hudiTable) commitUpTo(n int) {
	for ; h.commits < n; h.commits++ {
		h.run(fmt.Sprintf(commits[h.commits].statement, h.name))
	}
}

// check compares, without waiting, the bases on disk, the states of the
// compactions in the timeline, and the rows.
func (h *hudiTable) check(wantBases, wantStates string) {
	h.tb.Helper()
	var bases, states []string
	for _, dir := range directories(h.tb, h.server, h.name) {
		if strings.HasPrefix(dir, "base_") {
			bases = append(bases, dir)
		}
	}
	for _, row := range h.rows("SHOW TIMELINE " + h.name) {
		if _, rest, ok := strings.Cut(row, " compaction "); ok {
			states = append(states, strings.Fields(rest)[0])
		}
	}
	if strings.Join(bases, " ") != wantBases || strings.Join(states, " ") != wantStates {
		h.tb.Fatalf("after %d commits: bases %q and compactions %q, want %q and %q", h.commits, bases, states, wantBases, wantStates)
	}
	h.expect("SELECT * FROM "+h.name+" ORDER BY id", commits[h.commits-1].rows...)
}

// compactCommand runs gateway compact, and returns its output and exit status.
func compactCommand(tb testing.TB, env []string, args ...string) (stdout, stderr string, status int) {
	tb.Helper()
	var out, problems strings.Builder
	cmd := harness.Command(tb, append([]string{"compact"}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, env...), &out, &problems
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		tb.Fatal(err)
	}
	return out.String(), problems.String(), cmd.ProcessState.ExitCode()
}

// frontEnds are the two ways to schedule and execute.
var frontEnds = map[string]func(h *hudiTable, op string){
	"call": func(h *hudiTable, op string) {
		h.run(fmt.Sprintf("CALL run_compaction(op => '%s', table => 'default.%s')", op, h.name))
	},
	"command": func(h *hudiTable, op string) {
		if _, stderr, status := compactCommand(h.tb, nil, "--url", h.server.URL(), "--table", "default."+h.name, "--mode", op); status != 0 {
			h.tb.Fatalf("%s: status %d: %s", op, status, stderr)
		}
	},
}

// eagerInitiator would compact after every commit any table that it looks at.
var eagerInitiator = []string{"--set", "hive.compactor.delta.num.threshold=1", "--set", "hive.compactor.check.interval=10ms"}

func TestInline(t *testing.T) {
	h := newHudiTable(t, harness.Start(t, eagerInitiator...), "t", true, false)
	h.commitUpTo(2)
	h.check("", "")
	h.commitUpTo(3)
	h.check("base_0000003", "COMPLETED")
	h.commitUpTo(5)
	h.check("base_0000003", "COMPLETED")
}

func TestSemiAsync(t *testing.T) {
	server := harness.Start(t, eagerInitiator...)
	for name, run := range frontEnds {
		t.Run(name, func(t *testing.T) {
			h := newHudiTable(t, server, name, false, true)
			h.commitUpTo(2)
			h.check("", "")
			h.commitUpTo(3)
			h.check("", "REQUESTED")

			// The plan outlasts a crash, and leaves a later commit as deltas.
			server.Kill()
			server.Restart()
			h.client = connect(t, server)
			h.check("", "REQUESTED")
			h.commitUpTo(4)
			h.check("", "REQUESTED")
			run(h, "execute")
			h.check("base_0000003", "COMPLETED")
			h.await("SELECT kind FROM sys.files WHERE table_name = '"+name+"' ORDER BY 1", "base", "delete_delta", "delta")
		})
	}
}

func TestAsync(t *testing.T) {
	server := harness.Start(t, eagerInitiator...)
	for name, run := range frontEnds {
		t.Run(name, func(t *testing.T) {
			h := newHudiTable(t, server, name+"_three", false, false)
			h.commitUpTo(2)
			run(h, "schedule")
			h.check("", "")
			h.commitUpTo(3)
			h.check("", "")
			run(h, "execute")
			h.check("", "")
			run(h, "schedule")
			h.check("", "REQUESTED")
			run(h, "execute")
			h.check("base_0000003", "COMPLETED")

			h = newHudiTable(t, server, name+"_five", false, false)
			h.commitUpTo(5)
			h.check("", "")
			run(h, "schedule")
			h.check("", "REQUESTED")
			run(h, "execute")
			h.check("base_0000005", "COMPLETED")
			h.await("SELECT path FROM sys.files WHERE table_name = '"+h.name+"'", "base_0000005/bucket_00000")

			h = newHudiTable(t, server, name+"_both", false, false)
			h.commitUpTo(3)
			run(h, "scheduleAndExecute")
			h.check("base_0000003", "COMPLETED")
		})
	}
}

func TestCommandLine(t *testing.T) {
	server := harness.StartWith(t, harness.Config{Password: "hunter2"})
	h := newHudiTable(t, server, "t", false, false)
	h.commitUpTo(2)
	rude, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer rude.Close()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			_ = conn.Close()
		}
	}()

	env := []string{"GATEWAY_URL=" + server.URL(), "GATEWAY_TABLE=t", "GATEWAY_MODE=schedule"}
	const threshold = "hoodie.compact.inline.max.delta.commits="
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"--help", 0, "GATEWAY_HOODIE_CONF"},
		{"", 0, "2 of 3 delta commits"},
		{"--mode execute", 0, "no pending compaction plan"},
		{"--mode sideways", 1, "scheduleAndExecute"},
		{"--table=", 1, "--table"},
		{"--table missing", 1, `"missing" does not exist`},
		{"--table t;SELECT", 1, "not a table's name"},
		{"--hoodie-conf nonsense", 1, "KEY=VALUE"},
		{"--hoodie-conf " + threshold + "soon", 1, "soon"},
		{"--url mysql://admin:hunter2@" + server.Addr(), 1, "--url"},
		{"--url " + server.URL() + "&connect_timeout=x", 1, "--url"},
		{"--url postgres://admin:wrong@" + server.Addr(), 1, "password"},
		{"--url postgres://admin:hunter2@" + rude.Addr().String(), 1, "connect"},
		{"--hoodie-conf " + threshold + "0", 0, "REQUESTED"},
		{"--mode execute", 0, "t: 100% after"},
	} {
		stdout, stderr, status := compactCommand(t, env, strings.Fields(c.args)...)
		said := stdout
		if status != 0 {
			said = stderr
		}
		if status != c.status || !strings.Contains(said, c.want) || status == 0 && stderr != "" ||
			strings.ContainsAny(stdout, "\r\x1b") || strings.Contains(stdout+stderr, "hunter2") {
			t.Errorf("%s: status %d, want %d and %q\n%s%s", c.args, status, c.status, c.want, stdout, stderr)
		}
	}
	h.check("base_0000002", "COMPLETED")
	// The lower threshold held for one run only.
	h.commitUpTo(4)
	frontEnds["command"](h, "schedule")
	h.check("base_0000002", "COMPLETED")
}

func TestCallTakesParameters(t *testing.T) {
	h := newHudiTable(t, harness.Start(t), `"Odd; name"`, false, false)
	h.commitUpTo(2)
	for _, c := range []struct {
		statement, want string
		args            []any
	}{
		{"CALL run_compaction($1, $2, $3)", "REQUESTED", []any{"schedule", h.name, "hoodie.compact.inline.max.delta.commits=2"}},
		{"CALL run_compaction(table => 'public.' || $1, options => $2, op => 'execute')", "COMPLETED", []any{h.name, nil}},
		{"CALL show_compaction($2, limit => $1)", "COMPLETED", []any{1, h.name}},
	} {
		var size int
		var state string
		if err := h.conn.QueryRow(t.Context(), c.statement, c.args...).Scan(nil, &size, &state); err != nil || size != 1 || state != c.want {
			t.Errorf("%s: %d, %q, %v", c.statement, size, state, err)
		}
	}
}
