// Package bench checks and times the gateway beside DuckDB, PostgreSQL and
// Trino. docs/performance.md describes the work and the settings.
//
// It is a module of its own so that make test, and the gateway's list of
// dependencies, stay free of it and of DuckDB's database/sql driver.
package bench

import (
	"flag"
	"fmt"
	"log"
	"os"
	"testing"
	"time"
)

var (
	scale  = flag.Float64("scale", 1, "the TPC-H scale; the large run has ten times as much")
	turn   = flag.Duration("turn", 8*time.Second, "how long pgbench or sysbench runs at a time")
	steady = flag.Duration("steady", 10*time.Minute, "how long BenchmarkSteady runs")
	files  = flag.String("files", "", "a directory in which the generated data is kept for later runs")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *files == "" {
		dir, err := os.MkdirTemp("", "acidgate-bench-")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		*files = dir
	}
	m.Run()
	fmt.Print(summary())
}

func TestTPCH(t *testing.T) {
	d := tpch.generate(t, *scale)
	g := startGateway(t)
	g.load(t, d, d.tables...)
	d.check(t, g)
}
