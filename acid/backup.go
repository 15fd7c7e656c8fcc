package acid

import (
	"context"
	"io"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/backup"
	"acidgate/acid/maintain/check"
	"acidgate/acid/tabledir"
	"acidgate/storage"
	"acidgate/storage/hdfs"
	"acidgate/storage/local"
	"acidgate/storage/s3"
)

// AllStores returns our back ends, by scheme.
func AllStores() map[string]storage.Opener {
	stores := map[string]storage.Opener{storage.LocalScheme: local.Open, hdfs.Scheme: hdfs.Open}
	for _, scheme := range s3.Schemes {
		stores[scheme] = s3.Open
	}
	return stores
}

// Backup writes an archive of the latest version.
func (w *Warehouse) Backup(ctx context.Context, req backup.Request, out io.Writer) (*backup.Manifest, error) {
	return backup.Source{Meta: w.meta, Dirs: w.dirs, Retention: w.Retention}.Take(ctx, req, out)
}

// Holds lists the backups whose files the cleaner leaves, oldest first.
func (w *Warehouse) Holds() []tabledir.Hold { return w.dirs.Holds() }

// ReleaseHold gives a backup's files up to the cleaner, and reports whether they were held.
func (w *Warehouse) ReleaseHold(id catalog.ID) (bool, error) { return w.dirs.ReleaseHold(id) }

// Check compares the files of a table, or with nil of all, with their records.
func (w *Warehouse) Check(ctx context.Context, t *catalog.Table) (*check.Report, error) {
	return check.Checker{Meta: w.meta, Dirs: w.dirs, Txns: w.txns}.Check(ctx, t)
}
