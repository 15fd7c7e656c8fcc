package meta

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"acidgate/sql/sqlerr"
)

const (
	// Most records are soon removed again, and Badger gives their space back only
	// as it merges tables. Small memtables, merged early, keep it small.
	memTableBytes   = 4 << 20
	levelZeroTables = 2
	// inlineBytes is more than any value that Badger is given, so none goes to the
	// value log. Reclaiming that log can bring removed keys back.
	inlineBytes = 600 << 10
	// valueLogBytes is the least that Badger takes.
	valueLogBytes = 1 << 20
)

// database is Badger, with the digests by which its reads are checked. Any
// goroutine may read it, and one at a time may write.
type database struct {
	dir string
	log *zap.Logger
	// lock is the directory, open and locked for as long as the store is.
	lock *os.File

	// reading is shared by readers, and held alone while Badger is closed or opened.
	reading sync.RWMutex
	badger  *badger.DB

	// mu makes a write and the change of these fields one step.
	mu      sync.Mutex
	digests digests
	seal    seal
	// down is why Badger cannot be read, or nil.
	down error
}

// lockDatabase makes the directory if it is missing, and keeps other processes out of it.
func lockDatabase(dir string, log *zap.Logger) (*database, error) {
	if err := makeDir(dir, dirMode); err != nil {
		return nil, fmt.Errorf("could not create metadata directory %q: %w", dir, err)
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("could not open metadata directory %q: %w", dir, err)
	}
	// This is the lock that Badger would take.
	if err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		err = sqlerr.New(sqlerr.ObjectInUse, "metadata directory %q is in use by another process", dir).
			WithHint("Stop the server that uses it, or choose another data directory.")
	} else if err != nil {
		err = fmt.Errorf("could not lock metadata directory %q: %w", dir, err)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &database{dir: dir, log: log, lock: lock}, nil
}

func (d *database) options() badger.Options {
	return badger.DefaultOptions(d.dir).
		WithLogger(badgerLogger{d.log.Named("badger").Sugar()}).
		WithBypassLockGuard(true).
		WithSyncWrites(true).
		WithDetectConflicts(false).
		WithMetricsEnabled(false).
		WithMemTableSize(memTableBytes).
		WithNumMemtables(3).
		WithNumLevelZeroTables(levelZeroTables).
		WithValueThreshold(inlineBytes).
		WithValueLogFileSize(valueLogBytes).
		WithCompression(options.Snappy).
		WithBlockCacheSize(8 << 20).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithVerifyValueChecksum(true).
		WithNumCompactors(2)
}

// openBadger comes after inspect.
func (d *database) openBadger() (err error) {
	defer d.survive(&err)
	opened, err := badger.Open(d.options())
	if err != nil {
		return fmt.Errorf("could not open metadata directory %q: %w", d.dir, err)
	}
	d.badger = opened
	d.keepPrivate()
	return nil
}

func (d *database) closeBadger() error {
	open := d.badger
	if d.badger = nil; open == nil {
		return nil
	}
	defer d.keepPrivate()
	return open.Close()
}

func (d *database) setDown(why error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.down = why
}

func (d *database) whyDown() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.down
}

func (d *database) close() error {
	d.setDown(errShuttingDown)
	d.reading.Lock()
	defer d.reading.Unlock()
	// Closing would not unlock while a child process that is being started shares the descriptor.
	return errors.Join(d.closeBadger(), unix.Flock(int(d.lock.Fd()), unix.LOCK_UN), d.lock.Close())
}

// commit makes ops durable in one Badger transaction, with the seal that covers
// them. It returns the references to parts that they have overwritten or removed.
func (d *database) commit(ops []op) (unused []partsID, err error) {
	defer d.survive(&err)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.down != nil {
		return nil, d.down
	}
	txn := d.badger.NewTransaction(true)
	defer txn.Discard()
	next, changed := d.seal, map[string]digest{}
	for _, o := range ops {
		name := groupOf(o.key)
		group, ok := changed[string(name)]
		if !ok {
			group = d.digests.At(string(name))
		}
		next.sum -= group.sum
		if group.mayHold(o.key) {
			old, err := d.lookUp(txn, o.key)
			if err != nil {
				return nil, err
			}
			if group.remove(old); old.inParts {
				unused = append(unused, old.parts())
			}
		}
		group.add(o)
		changed[string(name)], next.sum = group, next.sum+group.sum
		if err := o.applyTo(txn); err != nil {
			return nil, err
		}
		if string(o.key) == string(keyVersion) {
			next.version, _ = parseNumber(o.value)
		}
	}
	next.writes++
	if err := errors.Join(txn.Set(keySeal.key(), next.encode()), txn.Commit()); err != nil {
		if lostMemTable(err) {
			d.down = sqlerr.New(sqlerr.InsufficientResources, "metadata directory %q cannot be used for now: %w", d.dir, err)
		}
		return nil, err
	}
	d.digests, d.seal = d.digests.with(changed), next
	return unused, nil
}

func (o op) applyTo(txn *badger.Txn) error {
	switch {
	case o.value == nil:
		return txn.Delete(o.key)
	case o.inParts:
		return txn.SetEntry(badger.NewEntry(o.key, o.value).WithMeta(inPartsFlag))
	}
	return txn.Set(o.key, o.value)
}

// badgerLogger keeps Badger's routine reports at the debug level.
type badgerLogger struct{ *zap.SugaredLogger }

func (l badgerLogger) Infof(format string, args ...any)    { l.Debugf(format, args...) }
func (l badgerLogger) Warningf(format string, args ...any) { l.Warnf(format, args...) }
