package peer

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Trino is a real Trino on loopback, which runs until the test ends.
type Trino struct {
	tb  testing.TB
	url string
	// catalog is the one in which statements run.
	catalog string
}

// Installed returns a path within one of the environments that .ci/run makes.
func Installed(tb testing.TB, parts ...string) string {
	tb.Helper()
	path := filepath.Join(append([]string{installed()}, parts...)...)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "needs the peer %s: %v", parts[0], err)
	}
	return path
}

// StartTrino starts a coordinator, and that many workers, each a process. With
// none, the coordinator does the work. ACIDGATE_TEST_TRINO may be the URL of
// such a one to use, which must have catalog.management=dynamic.
func StartTrino(tb testing.TB, workers int) *Trino {
	tb.Helper()
	if url := os.Getenv("ACIDGATE_TEST_TRINO"); url != "" && workers == 0 {
		return &Trino{tb: tb, url: url}
	}
	// These start it soonest.
	return startTrino(tb, workers, "-Xmx1500m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
}

// StartTunedTrino starts one process, with the memory and the options of Java
// that let it run its fastest.
func StartTunedTrino(tb testing.TB) *Trino {
	tb.Helper()
	return startTrino(tb, 0, "-Xms8G", "-Xmx8G", "-XX:+UseG1GC", "-XX:G1HeapRegionSize=32M", "-XX:ReservedCodeCacheSize=512M",
		"-XX:PerMethodRecompilationCutoff=10000", "-XX:PerBytecodeRecompilationCutoff=10000", "-Djdk.nio.maxCachedBufferSize=2000000")
}

func startTrino(tb testing.TB, workers int, javaOptions ...string) *Trino {
	tb.Helper()
	home, java, dir := Installed(tb, "trino", "opt", "trino-server"), Installed(tb, "trino", "bin", "java"), tb.TempDir()
	plugins := filepath.Join(dir, "plugins")
	if err := errors.Join(os.Mkdir(plugins, 0o755), os.Symlink(filepath.Join(home, "plugin", "hive"), filepath.Join(plugins, "hive"))); err != nil {
		tb.Fatal(err)
	}
	port := FreePort(tb)
	t := &Trino{tb: tb, url: fmt.Sprint("http://127.0.0.1:", port)}
	var nodes []*process
	for i := range workers + 1 {
		settings := []string{
			"node.environment=test", "node.internal-address=127.0.0.1", "node.bind-ip=127.0.0.1", "discovery.uri=" + t.url,
			"plugin.dir=" + plugins, "catalog.management=dynamic", "http-server.log.enabled=false", fmt.Sprint("coordinator=", i == 0),
		}
		if i == 0 {
			settings = append(settings, "catalog.store=memory", fmt.Sprint("node-scheduler.include-coordinator=", workers == 0))
		} else {
			port = FreePort(tb)
		}
		config := filepath.Join(dir, fmt.Sprint("node-", i, ".properties"))
		if err := os.WriteFile(config, fmt.Appendf(nil, "%s\nhttp-server.http.port=%d\n", strings.Join(settings, "\n"), port), 0o644); err != nil {
			tb.Fatal(err)
		}
		nodes = append(nodes, startProcess(tb, dir, nil, java, slices.Concat(javaOptions, []string{
			"-Djdk.attach.allowAttachSelf=true", "-Djava.io.tmpdir=" + dir, "-Dconfig=" + config,
			"-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer",
		})...))
	}
	for _, node := range nodes {
		node.await(func() error {
			if !strings.Contains(string(node.output()), "SERVER STARTED") {
				return errors.New("it is starting")
			}
			return nil
		})
	}
	nodes[0].await(func() error {
		rows, err := t.Query(tb.Context(), "SELECT node_id FROM system.runtime.nodes WHERE state = 'active'")
		if err == nil && len(rows) < len(nodes) {
			err = fmt.Errorf("only %d nodes have joined", len(rows))
		}
		return err
	})
	return t
}

// Hive returns the same Trino with a new catalog of its Hive connector.
func (t *Trino) Hive(properties map[string]string) *Trino {
	t.tb.Helper()
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		pairs = append(pairs, fmt.Sprintf("%q = '%s'", key, properties[key]))
	}
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := t.Query(t.tb.Context(), fmt.Sprintf("CREATE CATALOG %s USING hive WITH (%s)", name, strings.Join(pairs, ", "))); err != nil {
		t.tb.Fatal(err)
	}
	t.tb.Cleanup(func() { _, _ = t.Query(context.Background(), "DROP CATALOG "+name) })
	return &Trino{t.tb, t.url, name}
}

// Query runs a statement in the schema default. It returns each row as its
// values joined by |. Any goroutine may call it.
func (t *Trino) Query(ctx context.Context, statement string) (rows []string, err error) {
	client := &http.Client{Transport: direct()}
	for method, url := http.MethodPost, t.url+"/v1/statement"; url != ""; method, statement = http.MethodGet, "" {
		request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(statement))
		if err != nil {
			return nil, err
		}
		request.Header = http.Header{"X-Trino-User": {"tester"}, "X-Trino-Time-Zone": {"UTC"}}
		if t.catalog != "" {
			request.Header["X-Trino-Catalog"], request.Header["X-Trino-Schema"] = []string{t.catalog}, []string{"default"}
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		var page struct {
			NextURI string
			Data    [][]json.RawMessage
			Error   *struct {
				Message     string
				FailureInfo json.RawMessage
			}
		}
		if err := errors.Join(json.NewDecoder(response.Body).Decode(&page), response.Body.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", response.Status, err)
		}
		if page.Error != nil {
			return nil, fmt.Errorf("%s\n%.800s", page.Error.Message, page.Error.FailureInfo)
		}
		for _, row := range page.Data {
			cells := make([]string, len(row))
			for i, value := range row {
				if json.Unmarshal(value, &cells[i]) != nil || string(value) == "null" {
					cells[i] = string(value)
				}
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
		url = page.NextURI
	}
	return rows, nil
}
