package acid

import (
	"context"
	"errors"
	"path/filepath"

	"go.uber.org/zap"

	"acidgate/acid/maintain/backup"
	"acidgate/acid/meta"
	"acidgate/acid/tabledir"
)

func openMetadata(dataDir string, opts Options, metaOpts meta.Options) (*meta.Store, error) {
	dir, log := filepath.Join(dataDir, tabledir.MetaDir), metaOpts.Logger
	metaOpts.Mark = filepath.Join(dataDir, meta.MarkFile)
	store, err := meta.Open(dir, metaOpts)
	if err == nil && opts.AcceptDataLoss {
		log.Warn("no write was lost, so --accept-data-loss had no effect; remove it, or a later loss will not stop the server")
	}
	if !opts.AcceptDataLoss || !errors.Is(err, meta.ErrBehind) {
		return store, err
	}
	log.Warn("accepting a loss of data", zap.Error(err))
	err = backup.AcceptLoss(context.Background(), backup.Options{
		DataDir: dataDir, Stores: opts.Stores, StoreSettings: opts.StoreSettings, SecretKey: opts.SecretKey, Say: log.Sugar().Warnf,
	}, log)
	if err != nil {
		return nil, err
	}
	return meta.Open(dir, metaOpts)
}

// Ready returns why a commit of rows would be refused now, or nil. Unlike Err, that may pass.
func (w *Warehouse) Ready() error { return w.meta.Ready() }
