package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"acidgate/wire"
)

const (
	localURL       = "postgres://" + wire.AdminRole + "@" + defaultListen + "/hive"
	connectTimeout = 30 * time.Second
	// cancelTimeout is how long the server has to answer a cancel request.
	cancelTimeout = 10 * time.Second
)

// clientConfig reads --url. No message repeats it, since it may hold a password.
func clientConfig(address string, getenv func(string) string) (*pgconn.Config, error) {
	parsed, err := url.Parse(cmp.Or(address, localURL))
	if err != nil || parsed.Scheme != "postgres" && parsed.Scheme != "postgresql" {
		return nil, fmt.Errorf("--url is not an address such as %s", localURL)
	}
	config, err := pgconn.ParseConfig(cmp.Or(address, localURL))
	if err != nil {
		return nil, fmt.Errorf("--url is not valid: %w", cmp.Or(errors.Unwrap(err), errors.New("check its parameters")))
	}
	if parsed.User.Username() == "" && !parsed.Query().Has("user") {
		config.User = cmp.Or(getenv("PGUSER"), wire.AdminRole)
	}
	if address == "" && config.Password == "" {
		config.Password = getenv("GATEWAY_ADMIN_PASSWORD")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	return config, nil
}

// liftTimeout turns off the server's statement_timeout, which is meant for queries, unless --url sets one.
func liftTimeout(config *pgconn.Config) {
	if !strings.Contains(config.RuntimeParams["options"], "statement_timeout") && config.RuntimeParams["statement_timeout"] == "" {
		config.RuntimeParams["statement_timeout"] = "0"
	}
}

// untilSignal ends a context at SIGTERM or SIGINT. A second signal ends the process.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// callServer runs one statement on a connection of its own, and returns its rows as text.
func callServer(ctx context.Context, config *pgconn.Config, statement string, args ...string) ([][][]byte, error) {
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = []byte(arg)
	}
	result := conn.ExecParams(ctx, statement, values, nil, nil, nil).Read()
	if e, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
		return nil, errors.New(describe(e))
	}
	return result.Rows, result.Err
}

// describe spells an error or a notice of the server's, a line for each part.
func describe(e *pgconn.PgError) string {
	text := e.Message
	for _, part := range []string{e.Detail, e.Hint} {
		if part != "" {
			text += "\n  " + part
		}
	}
	return text
}
