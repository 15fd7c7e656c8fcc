// Package engine runs SQL on DuckDB, and is the only package that links it.
//
// DuckDB stores nothing and can open no file but its own spill files. Rows go
// in through a Source and come out as batches, both in the Arrow layout of
// package types. Every error is a *sqlerr.Error that quotes none of the SQL.
// If DuckDB gives up on its database, the next statement gets a new one.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"
	"go.uber.org/zap"

	"acidgate/exec/quota"
	"acidgate/sql/sqlerr"
)

const (
	// maxExpressionDepth leaves room for the casts and checks that are printed
	// around each level of a statement nested 1,000 deep.
	maxExpressionDepth = 10000
	minPlanningBytes   = 64 << 20
	maxIdleConnections = 64
	spillPrefix        = "engine-"
)

// Options configure an Engine. The zero value works.
type Options struct {
	// MemoryLimit is in bytes. With 0, DuckDB takes 80% of the machine's.
	MemoryLimit int64
	// SideLimit is the same for the second database, which is opened once a run is placed aside.
	SideLimit int64
	// Headroom, unless it is 0, bounds what DuckDB takes beyond MemoryLimit: for the side database, and for the
	// values that it does not count. That bound holds for the whole process, and on Linux only.
	Headroom int64
	// SpillDir takes what exceeds MemoryLimit. If it is empty, a statement that
	// needs more memory fails.
	SpillDir string
	// Threads is the most that one statement uses; 0 is one for each processor.
	Threads int
	// Logger gets DuckDB's own words for errors that a client cannot act on.
	Logger *zap.Logger
}

// Engine is an in-memory DuckDB database, with a second at its side whose memory
// the first cannot use up. It is safe for concurrent use.
type Engine struct {
	options Options
	// freeBytes returns the space left on a directory's disk, or -1.
	freeBytes func(dir string) int64

	dispatchers dispatchers
	// planning is the memory for parsing and planning SQL, which DuckDB does not count.
	planning *quota.Pool

	mu sync.Mutex
	// current has the main database under false, and the side one under true. One
	// is missing from when it is given up until the next is needed.
	current map[bool]*database
	opened  int
	closed  bool
}

// database is one life of the DuckDB instance. Engine.mu guards idle, users, extra and spillRoom.
type database struct {
	handle duckdb.Database
	idle   []*connection
	users  int
	aside  bool
	// extra is what has been added to its memory limit.
	extra int64
	// spillDir is "" if it cannot spill.
	spillDir string
	// spillRoom is the free space from which the limit on spilled bytes was last set.
	spillRoom int64

	functionsMu sync.Mutex
	functions   map[*dispatcher]bool
}

// Open starts an engine, and removes the spill files that a crash left.
func Open(options Options) (*Engine, error) {
	if options.Threads <= 0 {
		options.Threads = runtime.GOMAXPROCS(0)
	}
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	if options.SpillDir != "" {
		if err := prepareSpillDir(options.SpillDir); err != nil {
			return nil, fmt.Errorf("prepare the spill directory: %w", err)
		}
	}
	e := &Engine{options: options, freeBytes: freeBytes, current: map[bool]*database{}}
	e.planning = quota.NewPool(max(cmp.Or(options.MemoryLimit, math.MaxInt64/4), minPlanningBytes), "planning", "Split the statement")
	e.setCeiling()
	db, conn, err := e.acquire(Place{})
	if err != nil {
		return nil, err
	}
	e.release(db, conn, true)
	return e, nil
}

func prepareSpillDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), spillPrefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// Close frees the database, once the last open Run is closed.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	for _, db := range e.current {
		if db.users == 0 {
			db.close()
		}
	}
	clear(e.current)
}

// Threads returns the most that one statement uses.
func (e *Engine) Threads() int { return e.options.Threads }

func (e *Engine) acquire(place Place) (*database, *connection, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, nil, sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")
	}
	if e.current[place.Aside] == nil {
		db, err := e.openDatabase(place.Aside)
		if err != nil {
			return nil, nil, sqlerr.New(sqlerr.InternalError, "could not start the query engine: %w", err)
		}
		e.current[place.Aside] = db
	}
	db := e.current[place.Aside]
	if len(db.idle) == 0 {
		conn, err := connectTo(db.handle)
		if err != nil {
			return nil, nil, sqlerr.New(sqlerr.InternalError, "%w", err)
		}
		db.idle = append(db.idle, conn)
	}
	last := len(db.idle) - 1
	conn := db.idle[last]
	db.idle = db.idle[:last]
	if db.users++; db.aside {
		e.setCeiling()
	}
	e.limitSpill(db, conn)
	e.limitMemory(db, conn, place.Extra)
	return db, conn, nil
}

func (e *Engine) release(db *database, conn *connection, healthy bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !healthy && e.current[db.aside] == db {
		e.options.Logger.Error("the query engine failed and will be restarted")
		delete(e.current, db.aside)
	}
	if len(db.idle) < maxIdleConnections {
		db.idle = append(db.idle, conn)
	} else {
		conn.close()
	}
	if db.users--; db.aside {
		e.setCeiling()
	}
	if db.users == 0 && e.current[db.aside] != db {
		db.close()
	}
}

func (e *Engine) settings(db *database) [][2]string {
	threads := e.options.Threads
	if db.aside {
		threads = 1 // Each statement computes on its own thread, and so waits for no other.
	}
	settings := [][2]string{
		{"temp_directory", db.spillDir},
		{"threads", strconv.Itoa(threads)},
		{"async_threads", "0"}, // They would read files, and it has none.
		{"autoinstall_known_extensions", "false"},
		{"autoload_known_extensions", "false"},
		{"allow_community_extensions", "false"},
		{"disabled_optimizers", strings.Join(disabledPasses, ",")},
		{"integer_division", "true"},
		{"preserve_insertion_order", "true"}, // UNION ALL and ordered subqueries keep their order.
		{"default_null_order", "nulls_last_on_asc_first_on_desc"},
		{"max_expression_depth", strconv.Itoa(maxExpressionDepth)},
	}
	if limit := e.memoryLimit(db); limit > 0 {
		settings = append(settings, [2]string{"memory_limit", strconv.FormatInt(limit, 10) + "B"})
	}
	return settings
}

func (e *Engine) openDatabase(aside bool) (*database, error) {
	var config duckdb.Config
	if duckdb.CreateConfig(&config) != duckdb.StateSuccess {
		return nil, errors.New("out of memory")
	}
	defer duckdb.DestroyConfig(&config)
	e.opened++
	db := &database{aside: aside, spillDir: e.spillDir(), functions: map[*dispatcher]bool{}}
	for _, s := range e.settings(db) {
		if duckdb.SetConfig(config, s[0], s[1]) != duckdb.StateSuccess {
			return nil, fmt.Errorf("%s cannot be %q", s[0], s[1])
		}
	}
	var message string
	if duckdb.OpenExt("", &db.handle, config, &message) != duckdb.StateSuccess {
		return nil, errors.New(message)
	}
	if err := db.prepare(); err != nil {
		db.close()
		return nil, err
	}
	return db, nil
}

func (db *database) prepare() error {
	conn, err := connectTo(db.handle)
	if err != nil {
		return err
	}
	db.idle = append(db.idle, conn)
	if err := registerScan(conn.handle); err != nil {
		return err
	}
	return conn.execute("SET enable_external_access = false; SET allowed_configs = " + connectionSettings + "; SET lock_configuration = true")
}

func (db *database) close() {
	for _, conn := range db.idle {
		conn.close()
	}
	duckdb.Close(&db.handle)
}
