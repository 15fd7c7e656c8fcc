package transactions

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"go.uber.org/zap"

	"acidgate/acid"
	"acidgate/exec"
	"acidgate/exec/engine"
	"acidgate/wire"
)

// embedded is a server inside the test's process, where its disks can be made
// to fail, and where a goroutine that it leaks fails the test run.
type embedded struct {
	t       *testing.T
	dir     string
	options acid.Options
	url     string
	gateway *exec.Gateway
	clean   func(context.Context) error
	stop    func()
}

func embed(t *testing.T, options acid.Options) *embedded {
	e := &embedded{t: t, dir: t.TempDir(), options: options, stop: func() {}}
	t.Cleanup(func() { e.stop() })
	e.restart()
	return e
}

func (e *embedded) restart() {
	e.stop()
	must := func(err error) {
		if err != nil {
			e.t.Fatal(err)
		}
	}
	warehouse, err := acid.Open(e.dir, e.options)
	must(err)
	temp := filepath.Join(e.dir, "tmp")
	duck, err := engine.Open(engine.Options{MemoryLimit: 1 << 30, SpillDir: temp, Logger: zap.NewNop()})
	must(err)
	gateway, err := exec.NewGateway(warehouse, exec.Options{Engine: duck, TempDir: temp})
	must(err)
	server, err := wire.Listen("127.0.0.1:0", wire.Options{Log: zap.NewNop()})
	must(err)

	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(ctx, gateway) })
	e.url = fmt.Sprintf("postgres://admin@%s/hive?sslmode=disable", server.Addr())
	e.gateway, e.clean = gateway, warehouse.Clean
	e.stop = sync.OnceFunc(func() {
		cancel()
		serving.Wait()
		duck.Close()
		must(warehouse.Close())
	})
}

func (e *embedded) connect() client { return connect(e.t, e.url) }
