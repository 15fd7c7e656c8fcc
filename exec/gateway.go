// Package exec owns sessions: their settings, the state of their transactions,
// and the running of each statement inside one.
//
// A statement is bound, takes its locks and then its snapshot, and runs. If
// what it relied on has changed meanwhile, all of that is done again before
// the client has seen anything. A statement that fails leaves no trace, and
// fails its transaction as it would in PostgreSQL.
package exec

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"acidgate/acid"
	"acidgate/acid/catalog"
	"acidgate/exec/admit"
	"acidgate/exec/engine"
	"acidgate/exec/settings"
	"acidgate/exec/syscat"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Options configure a Gateway.
type Options struct {
	Logger *zap.Logger
	// Engine runs the queries. The caller closes it after the last session.
	Engine *engine.Engine
	// Queue admits queries to the engine. If it is nil, none waits.
	Queue *admit.Queue
	// TempDir takes results that must be held back and are too large for
	// memory. If it is empty, the system's temporary directory does.
	TempDir string
	// StatementBytes, unless it is 0, is the memory for the texts, parameters and plans of large statements.
	// The memory for large values, prepared statements and kept plans is in proportion to it.
	StatementBytes int64
	// Defaults are the settings with which every session starts.
	Defaults map[string]string
	// Limits are DefaultLimits if they are zero.
	Limits Limits
	// AdminPasswordFixed says that the server's environment gives admin's password.
	AdminPasswordFixed bool
	// Observer may be nil.
	Observer Observer
}

// Gateway is what sessions share. It is safe for concurrent use.
type Gateway struct {
	warehouse *acid.Warehouse
	engine    *engine.Engine
	queue     *admit.Queue
	log       *zap.Logger
	tempDir   string
	defaults  *settings.Values
	activity  syscat.Activity
	// executions are those of all sessions.
	executions *syscat.StatementStats
	seats      seats
	pools      pools
	planBudget planBudget
	observer   Observer

	adminPasswordFixed bool
}

// Login is who connects, and what to.
type Login struct {
	User, Database, Host string
	// Role is the one that User was authenticated as.
	Role catalog.RoleID
	// ProcessID is what pg_backend_pid() returns.
	ProcessID int32
	// Parameters are the other fields of the start-up message.
	Parameters map[string]string
}

// Client is the connection of a session. Only Terminate is called from another
// goroutine than the one that calls the session.
type Client interface {
	Notice(severity string, notice *sqlerr.Error)
	ParameterChanged(name, value string)
	// CopyIn returns the data of COPY FROM STDIN.
	CopyIn(ctx context.Context, columns int, binary bool) (io.Reader, error)
	// CopyOut takes the data of COPY TO STDOUT. It is closed only on success.
	CopyOut(columns int, binary bool) (io.WriteCloser, error)
	// Terminate ends the connection, telling the client nothing but the reason.
	Terminate(reason *sqlerr.Error)
}

// IsSetting reports whether key may be in Options.Defaults.
func IsSetting(key string) bool { return settings.Known(key) }

// NewGateway returns a gateway to the warehouse. It fails if a default is not valid.
func NewGateway(warehouse *acid.Warehouse, options Options) (*Gateway, error) {
	g := &Gateway{warehouse: warehouse, engine: options.Engine, log: options.Logger, tempDir: options.TempDir, defaults: settings.Initial()}
	if g.log == nil {
		g.log = zap.NewNop()
	}
	g.queue = cmp.Or(options.Queue, admit.New(admit.Options{}))
	g.executions = syscat.NewStatementStats()
	g.observer = cmp.Or[Observer](options.Observer, unobserved{})
	limits := cmp.Or(options.Limits, DefaultLimits)
	g.pools = g.newPools(options.StatementBytes)
	g.planBudget.init(options.StatementBytes, limits.Connections)
	g.seats, g.adminPasswordFixed = seats{limits: limits, byRole: map[catalog.RoleID]int{}}, options.AdminPasswordFixed
	g.defaults = g.defaults.Showing("max_connections", strconv.Itoa(limits.Connections)).
		Showing("superuser_reserved_connections", strconv.Itoa(limits.Reserved))
	for _, key := range slices.Sorted(maps.Keys(options.Defaults)) {
		var err error
		if settings.OfServer(key) {
			g.defaults = g.defaults.Showing(key, options.Defaults[key])
		} else if g.defaults, _, err = g.defaults.With(key, options.Defaults[key]); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// Admission returns the counts of the queue for the engine.
func (g *Gateway) Admission() admit.Stats { return g.queue.Stats() }

// Connect starts the session of a user who has been authenticated, and tells
// the client the settings that it tracks.
func (g *Gateway) Connect(_ context.Context, login Login, client Client) (*Session, error) {
	reader := g.warehouse.Catalog()
	role, err := findRole(reader, login)
	if err != nil {
		return nil, err
	}
	catalogName, database, err := g.findDatabase(login)
	if err == nil {
		err = mayConnect(reader, role, catalogName)
	}
	if err != nil {
		return nil, err
	}
	assignments, err := startupSettings(login.Parameters)
	if err != nil {
		return nil, err
	}
	if database != "" {
		assignments = slices.Insert(assignments, 0, [2]string{searchPath, sql.QuoteName(database)})
	}
	s := newSession(g, login, client)
	values, err := s.vars.startingValues(reader, g.defaults, role, assignments)
	if err != nil {
		return nil, err
	}
	s.vars.defaults = values.In(catalogName)
	s.vars.scope = scope{s.vars.defaults, s.vars.defaults}
	if err := g.seats.take(role); err != nil {
		return nil, err
	}
	s.activity.shown, s.activity.backend.Catalog = g.activity.Add(login.ProcessID), catalogName
	s.activity.rest(&s.block)
	s.vars.report(client)
	return s, nil
}

// findDatabase reads the client's dbname as a catalog, or else as a database of the default one.
func (g *Gateway) findDatabase(login Login) (catalogName, database string, err error) {
	reader := g.warehouse.Catalog()
	if reader.Catalog(login.Database) != nil {
		return login.Database, "", nil
	}
	if db := reader.Database(reader.Catalog(catalog.DefaultCatalog).ID, login.Database); db != nil {
		return catalog.DefaultCatalog, db.Name, nil
	}
	if slices.Contains([]string{"", "postgres", login.User}, login.Database) {
		return catalog.DefaultCatalog, "", nil
	}
	return "", "", sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, login.Database)
}

// startupSettings lists the names and values in a start-up message. Those in
// "options" come first, so that the others override them.
func startupSettings(parameters map[string]string) ([][2]string, error) {
	var assignments [][2]string
	for words := splitOptions(parameters["options"]); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-c" && len(words) > 1 {
			words = words[1:]
			word += words[0]
		}
		name, value, ok := strings.Cut(word, "=")
		if !ok || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid command-line argument for server process: %s", word).
				WithHint("Write each option as -c name=value.")
		}
		assignments = append(assignments, [2]string{strings.ReplaceAll(name[2:], "-", "_"), value})
	}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		switch value := parameters[name]; {
		case name == "replication" && !slices.Contains([]string{"false", "off", "no", "0"}, value):
			return nil, sqlerr.Unsupported("replication")
		case name != "options" && name != "replication":
			assignments = append(assignments, [2]string{name, value})
		}
	}
	for _, a := range assignments {
		if isTransactionMode(a[0]) {
			return nil, sqlerr.New(sqlerr.CantChangeRuntimeParam, `parameter "%s" cannot be set at connection start`, a[0]).
				WithHint("Set default_%s.", strings.ToLower(a[0]))
		}
	}
	return assignments, nil
}

// splitOptions cuts at white space that no backslash escapes.
func splitOptions(options string) []string {
	var words []string
	var word []byte
	for i := 0; i <= len(options); i++ {
		switch {
		case i == len(options) || strings.IndexByte(" \t\r\n", options[i]) >= 0:
			if len(word) > 0 {
				words, word = append(words, string(word)), nil
			}
		case options[i] == '\\' && i+1 < len(options):
			i++
			fallthrough
		default:
			word = append(word, options[i])
		}
	}
	return words
}
