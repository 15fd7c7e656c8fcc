package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"acidgate/acid"
	"acidgate/acid/tabledir"
	"acidgate/exec"
	"acidgate/exec/admit"
	"acidgate/exec/engine"
	"acidgate/planner/builtin"
	"acidgate/wire"
	"acidgate/wire/admin"
	"acidgate/wire/metastore"
)

// serve runs the server until SIGTERM or SIGINT. What can be refused cheaply
// is checked before the data directory is touched.
func serve(ctx context.Context, f serveFlags, stdout io.Writer) (err error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	// A log whose reader has gone must not end the server.
	signal.Ignore(syscall.SIGPIPE)

	log := newLogger()
	s, err := loadSettings(f.sources, os.Getenv)
	if err != nil {
		return err
	}
	s.warn(log)
	memory, err := limitMemory(s)
	if err != nil {
		return err
	}
	server, err := listen(f, s, memory, log)
	if err != nil {
		return err
	}
	defer server.Close()
	web, err := listenHTTP(f, server, log)
	if err != nil {
		return err
	}
	var observer exec.Observer
	if web != nil {
		defer web.Close()
		observer = web.Observer()
	}
	thrift, err := listenMetastore(f, s, log)
	if err != nil {
		return err
	}
	if thrift != nil {
		defer thrift.Close()
	}

	if err := restrictFiles(f.data, s.umask); err != nil {
		log.Warn("could not close the data directory to other accounts", zap.Error(err), zap.String("hint", "Make the server's account its owner."))
	}
	warehouse, err := acid.Open(f.data, acid.Options{
		Logger: log, CacheBytes: memory.cache, PrefetchBytes: memory.prefetch(), WriteSetBytes: memory.writeSets, KeyClaimBytes: memory.keyClaims(), TxnTimeout: s.txnTimeout, Compaction: &s.compaction,
		StoreSettings: s.stores, TableDefaults: s.tableDefaults, SecretKey: f.secretKey, AcceptDataLoss: f.acceptDataLoss,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, warehouse.Close()) }()
	temp := filepath.Join(f.data, tabledir.TempDir)
	duck, err := engine.Open(engine.Options{
		MemoryLimit: memory.engine, SideLimit: min(memory.engine, admit.MaxSideCapacity), Headroom: memory.headroom(), SpillDir: temp, Logger: log,
	})
	if err != nil {
		return err
	}
	defer duck.Close()
	queue := admit.New(admit.Options{Capacity: memory.engine, Spare: memory.spare(), Threads: duck.Threads()})
	defer govern(memory, warehouse, queue, server)()
	gateway, err := exec.NewGateway(warehouse, exec.Options{
		Logger: log, Engine: duck, Queue: queue, TempDir: temp, Defaults: s.forSessions(), Limits: s.limits, AdminPasswordFixed: f.password != "",
		Observer: observer, StatementBytes: memory.statements(),
	})
	if err != nil {
		return err
	}

	if web != nil {
		web.Attach(warehouse, gateway)
		context.AfterFunc(ctx, web.Detach)
		defer web.Detach()
	}
	log.Info("ready", zap.String("version", buildVersion()), zap.String("data", f.data), zap.Stringer("listen", server.Addr()),
		zap.Int64("memory_limit_mb", memory.total>>20), zap.Int64("cache_size_mb", memory.cache>>20),
		zap.Bool("initiator", s.compaction.Initiator), zap.Int("compaction_workers", s.compaction.Workers))
	announce(stdout, server.Addr(), web, thrift)
	var group sync.WaitGroup
	if thrift != nil {
		group.Go(func() { thrift.Serve(ctx, warehouse) })
	}
	server.Serve(ctx, gateway)
	log.Info("shutting down")
	group.Wait()
	return nil
}

func newLogger() *zap.Logger {
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime, config.EncodeLevel = zapcore.ISO8601TimeEncoder, zapcore.CapitalLevelEncoder
	config.EncodeDuration = zapcore.StringDurationEncoder
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(config), zapcore.Lock(os.Stderr), zap.InfoLevel))
}

func limitMemory(s *settings) (budget, error) {
	machine, err := machineMemory()
	if err != nil && s.memoryLimit == 0 {
		return budget{}, fmt.Errorf("cannot tell the machine's memory, so set memory.limit: %w", err)
	}
	b, err := shareMemory(s, cgroupMemory(os.DirFS("/"), machine))
	if err == nil {
		limitHeap(b.heap)
		builtin.LimitValues(b.largestValue())
	}
	return b, err
}

// certificate returns nil if none was given.
func (f serveFlags) certificate() (*tls.Certificate, error) {
	if (f.tlsCert == "") != (f.tlsKey == "") {
		return nil, errors.New("--tls-cert and --tls-key must be given together")
	}
	if f.tlsCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(f.tlsCert, f.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &certificate, nil
}

func listen(f serveFlags, s *settings, memory budget, log *zap.Logger) (_ *wire.Server, err error) {
	options := wire.Options{Password: f.password, LoginTimeout: s.loginTimeout, MaxArriving: s.limits.Connections, ReadAheadBytes: memory.readAhead(), Log: log}
	if options.Certificate, err = f.certificate(); err != nil {
		return nil, err
	}
	server, err := wire.Listen(f.listen, options)
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("%w; choose another address with --listen", err)
	}
	return server, err
}

// listenHTTP returns nil if the port is off.
func listenHTTP(f serveFlags, logins *wire.Server, log *zap.Logger) (*admin.Server, error) {
	if f.httpListen == "" {
		return nil, nil
	}
	certificate, err := f.certificate()
	if err != nil {
		return nil, err
	}
	web, err := admin.Start(f.httpListen, admin.Options{Logins: logins, Certificate: certificate, Version: buildVersion(), Log: log})
	if err != nil {
		return nil, fmt.Errorf("--http-listen: %w", err)
	}
	return web, nil
}

// announce tells a person how to connect. It is one write, for scripts that wait for it.
func announce(w io.Writer, postgres *net.TCPAddr, web *admin.Server, thrift *metastore.Server) {
	host, port := reachable(postgres)
	text := fmt.Sprintf("acidgate is ready. Connect with\n  psql -h %s -p %s -U %s hive\n  jdbc:postgresql://%s/hive?user=%[3]s\n",
		host, port, wire.AdminRole, net.JoinHostPort(host, port))
	if web != nil {
		text += fmt.Sprintf("Health is at http://%s/healthz\nThe status page is at http://%[1]s/\n", net.JoinHostPort(reachable(web.Addr())))
	}
	if thrift != nil {
		text += fmt.Sprintf("The metastore is at thrift://%s\n", net.JoinHostPort(reachable(thrift.Addr())))
	}
	_, _ = io.WriteString(w, text)
}

func reachable(address *net.TCPAddr) (host, port string) {
	if host = address.IP.String(); address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return host, strconv.Itoa(address.Port)
}
