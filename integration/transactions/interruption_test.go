package transactions

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/acid"
	"acidgate/integration/harness"
)

// victims are the connections that are open.
type victims struct {
	mu    sync.Mutex
	conns []*pgconn.PgConn
}

func (v *victims) add(conn *pgconn.PgConn) (remove func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.conns = append(v.conns, conn)
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.conns = slices.DeleteFunc(v.conns, func(other *pgconn.PgConn) bool { return other == conn })
	}
}

// interrupt cancels a statement, drops a connection or aborts a transaction.
func (v *victims) interrupt(admin client, random *rand.Rand) error {
	ctx, kind := admin.t.Context(), random.IntN(3)
	if kind == 0 {
		// The older a transaction, the nearer it is to its commit.
		ids, err := try(ctx, admin.Conn, "SELECT DISTINCT transaction_id FROM sys.locks ORDER BY 1 LIMIT 4")
		if older := strings.Fields(ids); len(older) > 0 {
			_, err = try(ctx, admin.Conn, "ABORT TRANSACTIONS "+older[random.IntN(len(older))])
		}
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.conns) == 0 {
		return nil
	}
	conn := v.conns[random.IntN(len(v.conns))]
	if kind == 1 {
		return conn.CancelRequest(ctx)
	}
	_ = conn.Conn().Close()
	return nil
}

// Every insert spills, so that an interrupted transaction has files to lose.
func TestBankSurvivesCancelsAbortsAndDisconnects(t *testing.T) {
	server := embed(t, acid.Options{WriteSetBytes: 1, CacheBytes: 64 << 20})
	b, admin := openBank(t, func() string { return server.url }, mixed), server.connect()
	b.disturbed = new(victims)

	var interrupting sync.WaitGroup
	interrupting.Go(func() {
		random := rand.New(rand.NewPCG(*seed, 1))
		for !b.stopping.Load() {
			if err := b.disturbed.interrupt(admin, random); err != nil {
				t.Error(err)
				return
			}
			// This keeps pace with the machine, so that some transfers always get through.
			for begun := b.lastID.Load(); b.lastID.Load() < begun+2 && !b.stopping.Load(); {
				time.Sleep(time.Millisecond)
			}
		}
	})
	b.work(rand.New(rand.NewPCG(*seed, 0)), 60, interrupting.Wait)

	harness.Eventually(t, "all other transactions to end", func() bool {
		return admin.run("SELECT count(*) FROM sys.transactions") == "1"
	})
	admin.expect("SELECT count(*) FROM sys.locks", "0")
	b.reconcile(admin, 1)
	// The old files go only if no snapshot was left behind.
	b.fold(admin)
	b.close(server.dir)
}
