package transactions

import (
	"context"
	"io"
	"strings"
	"testing"

	"acidgate/acid"
	"acidgate/acid/catalog"
	"acidgate/exec"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// slowCancel is a client, and the context of its statement. It cancels that before
// it sends COPY's data, and those who asked to be told of it have yet to hear.
type slowCancel struct {
	context.Context
	exec.Client
	done chan struct{}
}

func (c slowCancel) Done() <-chan struct{} { return c.done }

func (c slowCancel) Err() error {
	select {
	case <-c.done:
		return context.Canceled
	default:
		return nil
	}
}

func (slowCancel) AfterFunc(func()) (stop func() bool) { return func() bool { return true } }

func (slowCancel) ParameterChanged(string, string) {}

func (c slowCancel) CopyIn(context.Context, int, bool) (io.Reader, error) {
	close(c.done)
	return strings.NewReader("1\n"), nil
}

func TestStatementDoesNotOutrunItsCancel(t *testing.T) {
	server := embed(t, acid.Options{})
	c := server.connect()
	c.run("CREATE TABLE t (a int)")
	late := slowCancel{Context: context.Background(), done: make(chan struct{})}
	session, err := server.gateway.Connect(t.Context(), exec.Login{User: "admin", Role: catalog.Admin}, late)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	statements, err := sql.Parse("COPY t FROM STDIN")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := session.Run(late, exec.CommandOf(statements[0])); !sqlerr.Is(err, sqlerr.QueryCanceled) {
		t.Errorf("COPY gave %v, want 57014", err)
	}
	if err := session.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.expect("SELECT count(*) FROM t", "0")
}
