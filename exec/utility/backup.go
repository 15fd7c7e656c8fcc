package utility

import (
	"context"
	"math"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/backup"
	"acidgate/acid/secret"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// defaultKeep is how long the files of a backup without data are kept.
const defaultKeep = 24 * time.Hour

// Backup runs BACKUP TO STDOUT, which sends an archive as the data of a COPY.
func (e *Env) Backup(ctx context.Context, s *sql.Backup) error {
	if e.InBlock {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "BACKUP cannot run inside a transaction block")
	}
	keep, err := keepOf(s)
	if err != nil {
		return err
	}
	out, err := e.Client.CopyOut(1, true)
	if err != nil {
		return err
	}
	m, err := e.System.Warehouse.Backup(ctx, backup.Request{User: e.Owner.User, WithData: s.WithData, Keep: keep}, out)
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		return err
	}
	if keep > 0 {
		e.inform("The cleaner leaves the files of backup %d until %s, or until RELEASE BACKUP %[1]d.", m.ID, m.Expires.Format(time.RFC3339))
	} else if !s.WithData {
		e.Notify("WARNING", sqlerr.New(sqlerr.Warning, "The backup has no data, and the cleaner may remove the files that it names at any time."))
	}
	need := "No stored secret needs it at present."
	if m.Secrets {
		need = "Keep it apart: a restored server needs it to read the stored secrets."
	}
	e.inform("The backup omits the secret key (%s or %s). %s", secret.KeyFile, secret.Variable, need)
	return nil
}

func keepOf(s *sql.Backup) (time.Duration, error) {
	switch {
	case s.Keep == nil && s.WithData:
		return 0, nil
	case s.Keep == nil:
		return defaultKeep, nil
	}
	v, err := types.ParseText(types.Of(types.Interval), *s.Keep, time.UTC)
	if err != nil {
		return 0, err
	}
	i := v.Interval()
	keep := (float64(i.Months)*30+float64(i.Days))*float64(24*time.Hour) + float64(i.Micros)*float64(time.Microsecond)
	if keep < 0 || keep >= math.MaxInt64 {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "cannot keep a backup's files for %q", *s.Keep)
	}
	return time.Duration(keep), nil
}

// ReleaseBackup runs RELEASE BACKUP.
func (e *Env) ReleaseBackup(_ context.Context, s *sql.ReleaseBackup) error {
	if err := e.checkStandalone("RELEASE BACKUP"); err != nil {
		return err
	}
	held, err := e.System.Warehouse.ReleaseHold(catalog.ID(s.ID))
	if !held {
		return sqlerr.New(sqlerr.UndefinedObject, "backup %d holds no files", s.ID).WithHint("SHOW BACKUPS lists those that do.")
	}
	return err
}
