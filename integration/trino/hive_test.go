package trino

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/peer"
	"acidgate/wire/metastore/metastoretest"
)

// hiveReader is Hive 3.0.0's OrcInputFormat, from the jar that Presto ships.
type hiveReader struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Scanner
	log string
}

func startHiveReader(t *testing.T) *hiveReader {
	var jars []string
	for _, jar := range []string{"hive-apache-3.0.0-8.jar", "libthrift-0.9.3.jar"} {
		jars = append(jars, peer.Installed(t, "presto", "opt", "presto-server", "plugin", "hive-hadoop2", jar))
	}
	for _, jar := range []string{
		"aircompressor-0.25.jar", "joda-time-2.12.5.jar", "hdfs/hadoop-apache-3.3.5-1.jar",
		"hdfs/slf4j-api-2.0.9.jar", "hdfs/jcl-over-slf4j-2.0.9.jar", "hdfs/log4j-over-slf4j-2.0.9.jar",
	} {
		jars = append(jars, peer.Installed(t, "trino", "opt", "trino-server", "plugin", "hive", jar))
	}
	cmd := exec.Command(peer.Installed(t, "trino", "bin", "java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC",
		"--add-opens=java.base/java.net=ALL-UNNAMED", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", strings.Join(jars, ":"), "testdata/HiveReader.java")
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	// Neither fails before the start.
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if cmd.Stderr = log; cmd.Start() != nil {
		t.Fatal("cannot start Java")
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return &hiveReader{t, in, bufio.NewScanner(out), log.Name()}
}

// rows reads a table by what the metastore says of it, and returns the rows of each directory, sorted.
func (h *hiveReader) rows(c *metastoretest.Client, name string) (rows []string) {
	t, txn := c.Table(name), c.Open()
	highest, open, aborted := c.Snapshot(txn, name)
	valid := fmt.Sprintf("%s:%d:%d:%s:%s", name, highest, slices.Min(append(open, math.MaxInt64)), list(open), list(aborted))
	var names, kinds []string
	for _, column := range t.Sd.Cols {
		names, kinds = append(names, column.Name), append(kinds, column.Type)
	}
	directories := []string{t.Sd.Location}
	if len(t.PartitionKeys) > 0 {
		partitions, err := c.GetPartitions(h.t.Context(), t.DbName, t.TableName, -1)
		c.OK(err)
		directories = nil
		for _, p := range partitions {
			directories = append(directories, p.Sd.Location)
		}
	}
	for _, dir := range directories {
		_, _ = fmt.Fprintf(h.in, "%s\t%s\t%s\t%s\t%d\n", dir, valid, strings.Join(names, ","), strings.Join(kinds, ","), t.Sd.NumBuckets)
		for h.out.Scan() && strings.HasPrefix(h.out.Text(), "{") {
			row := h.out.Text()
			if _, p, ok := strings.Cut(dir, "/p="); ok {
				row = strings.TrimSuffix(row, "}") + ", " + p + "}"
			}
			rows = append(rows, row)
		}
		if h.out.Text() != "end" {
			log, _ := os.ReadFile(h.log)
			h.t.Fatalf("Hive failed on %s with %s:\n%s", dir, valid, log)
		}
	}
	c.OK(c.Commit(txn))
	slices.Sort(rows)
	return rows
}

func TestHivesReader(t *testing.T) {
	hive := startHiveReader(t)
	server := metastoretest.Start(t, "--set", "hive.compactor.initiator.on=false")
	c := metastoretest.Connect(t, server)
	c.SQL(around1970)
	if got, want := hive.rows(c, "public.around_1970"), c.SQL("SELECT '{' || t || '}' FROM around_1970 ORDER BY 1"); !slices.Equal(got, want) {
		t.Errorf("Hive reads %q, want %q", got, want)
	}
	for table, partitioned := range map[string]bool{"public.plain": false, "public.parted": true} {
		c.SQL("%s", createTable(table, partitioned))
		m := model{}
		for _, s := range steps(partitioned) {
			statement := s.apply(m)
			if s.name == "Trino's insert" {
				statement = "INSERT INTO %[1]s " + m.add(forGateway, 12, 13, 14, 15)
			}
			c.SQL(statement, table)
			var want []string
			for id, n := range m {
				want = append(want, fmt.Sprintf("{%d, %d, %s, %d}", id, n, valuesOf(id, forHive, "null"), id%2))
			}
			if got := hive.rows(c, table); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("after the %s, Hive reads from %s\n%s\nwant\n%s", s.name, table, strings.Join(got, "\n"), strings.Join(slices.Sorted(slices.Values(want)), "\n"))
			}
		}
	}
}
