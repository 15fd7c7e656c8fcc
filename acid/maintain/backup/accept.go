package backup

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/tabledir"
)

// AcceptLoss lets a data directory go on from metadata that has lost its last
// writes. Such metadata is like a backup without data, and the tables are treated
// as in a restore: the files of the lost commits are set aside, and none is removed.
// If it is interrupted, the directory is still refused, and it can be run again.
func AcceptLoss(ctx context.Context, opts Options, log *zap.Logger) (err error) {
	opts.AllowMissing = true
	r := &restorer{Options: opts, manifest: new(Manifest), places: map[catalog.ID]*place{}, unreachable: map[string]error{}}
	mark := filepath.Join(opts.DataDir, meta.MarkFile)
	if r.meta, err = meta.Open(filepath.Join(opts.DataDir, tabledir.MetaDir), meta.Options{Logger: log, Mark: mark, Behind: true}); err != nil {
		return err
	}
	if err = r.load(); err == nil {
		err = r.restoreTables(ctx, func() error { return nil })
	}
	if err = errors.Join(err, r.meta.Close()); err != nil {
		return fmt.Errorf("could not go on without the lost writes: %w", err)
	}
	r.Say("Going on from version %d. Sequences resume from there, and may repeat values.", r.version)
	return meta.RemoveMark(mark)
}
