// Package integration holds the tests that drive the built gateway with real clients.
package integration

import (
	"flag"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// scripts returns the files under testdata that have no extension.
func scripts(t *testing.T) []string {
	var paths []string
	err := fs.WalkDir(os.DirFS("testdata"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) == "" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	return paths
}

// concurrentScript matches those that also run on tables with a write buffer.
var concurrentScript = regexp.MustCompile(`^postgres/(isolation_|keys_concurrent|keys_upsert)`)

// loadedScript matches those that also run on a table that buffers by itself.
var loadedScript = regexp.MustCompile(`^postgres/(isolation_|keys_concurrent)`)

func TestScripts(t *testing.T) {
	rewrite := flag.Lookup("rewrite").Value.String() == "true"
	postgres := lazyPostgres{owner: t}
	for _, name := range scripts(t) {
		path := filepath.Join("testdata", name)
		t.Run(name, func(t *testing.T) {
			shared := strings.HasPrefix(name, "postgres/")
			if shared {
				t.Run("postgres", func(t *testing.T) { harness.RunScriptOnPostgres(t, path, postgres.database(t)) })
			}
			if !shared || !rewrite {
				t.Run("gateway", func(t *testing.T) { harness.RunScript(t, path) })
			}
			if !rewrite && concurrentScript.MatchString(name) {
				t.Run("buffered", func(t *testing.T) { harness.RunScriptBuffered(t, path) })
			}
			if !rewrite && loadedScript.MatchString(name) {
				t.Run("auto", func(t *testing.T) { harness.RunScriptUnderLoad(t, path) })
			}
		})
	}
}

// lazyPostgres is one PostgreSQL for all the subtests of owner, started when the first needs it.
type lazyPostgres struct {
	owner *testing.T
	url   string
	made  int
}

// outliving is a subtest whose clean-ups wait for the end of another test.
type outliving struct {
	testing.TB
	owner *testing.T
}

func (o outliving) Cleanup(f func()) { o.owner.Cleanup(f) }

// database returns the URL of a new, empty database.
func (p *lazyPostgres) database(t *testing.T) string {
	if p.url == "" {
		p.url = peer.Postgres(outliving{t, p.owner})
	}
	address, err := url.Parse(p.url)
	if err != nil {
		t.Fatal(err)
	}
	p.made++
	address.Path = fmt.Sprintf("%s_%d", address.Path, p.made)
	name := pgx.Identifier{strings.TrimPrefix(address.Path, "/")}.Sanitize()
	clients := harness.PostgresClients(t, p.url)
	run := func(sql string) {
		if outcome := clients.Run("", harness.Request{SQL: sql}); outcome.Err != nil {
			t.Fatal(outcome.Err)
		}
	}
	run("CREATE DATABASE " + name)
	t.Cleanup(func() { run("DROP DATABASE " + name + " WITH (FORCE)") })
	return address.String()
}
