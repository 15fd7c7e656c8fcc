package meta

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"acidgate/sql/sqlerr"
)

// verifyInterval is how often a running store reads itself through, so that
// damage is found while the server still has the current state in memory.
const verifyInterval = time.Hour

var (
	// ErrDamaged is in the error of a store whose records are not those that were written.
	ErrDamaged = errors.New("is damaged")
	// ErrBehind is in the error of a store that has lost its last writes. Options.Behind opens it.
	ErrBehind = errors.New("has lost acknowledged writes")
)

func (d *database) damage(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.DataCorrupted, "metadata directory %q %w: %s", d.dir, ErrDamaged, fmt.Sprintf(format, args...)).
		WithHint("Restore a backup with gateway restore. Without one, move the metadata directory away, start the server, and adopt the tables, as docs/backup.md describes.")
}

func (d *database) behind(format string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, "metadata directory %q %w: %s", d.dir, ErrBehind, fmt.Sprintf(format, args...)).
		WithHint("Put the latest metadata back, or restore a backup with gateway restore. " +
			"To go on without those writes, start once with --accept-data-loss, which sets their files aside.")
}

// unreadable is for a record that is as it was written, and makes no sense.
func (d *database) unreadable(key []byte, cause error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "could not read record %q in metadata directory %q: %w", key, d.dir, cause)
}

// survive is deferred around calls of Badger, which takes a block apart before it checks it.
func (d *database) survive(err *error) {
	if cause := recover(); cause != nil {
		if *err = d.whyDown(); *err == nil {
			*err = d.damage("it cannot be decoded: %v", cause)
		}
	}
}

// noteDamage ends all writes if err says that the store is damaged, and returns err.
func (s *Store) noteDamage(err error) error {
	if s.live != nil {
		return s.live.noteDamage(err)
	}
	if errors.Is(err, ErrDamaged) && s.running && s.Err() == nil {
		const hint = "The server has the current state in memory, and will not start again on this metadata. Before you stop it, copy out what no backup has."
		s.db.log.Error("the metadata is damaged; writes are refused", zap.Error(err), zap.String("hint", hint+" "+sqlerr.From(err).Hint))
		s.stop(sqlerr.New(sqlerr.DataCorrupted, "the server accepts no writes: %w", err).WithHint(hint))
	}
	return err
}

// Verify reads Badger's table files past its cache, and then every record.
func (s *Store) Verify(ctx context.Context) error {
	return s.view(func(v *view) error {
		if err := v.inspectTables(ctx); err != nil {
			return err
		}
		return v.checked(nil, nil, func(op) error { return ctx.Err() })
	})
}

func (s *Store) verifyLoop(ctx context.Context) {
	tick := time.NewTicker(verifyInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			// Damage has been logged, and any other failure may have passed by the next time.
			_ = s.Verify(ctx)
		}
	}
}
