package exec

import (
	"math"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/backup"
	"acidgate/acid/secret"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// defaultKeep is how long the files of a backup without data are kept.
const defaultKeep = 24 * time.Hour

// backup runs BACKUP TO STDOUT, which sends an archive as the data of a COPY.
func (x *execution) backup() (*Result, error) {
	s := x.syntax.(*sql.Backup)
	if x.inBlock() {
		return nil, sqlerr.New(sqlerr.ActiveSQLTransaction, "BACKUP cannot run inside a transaction block")
	}
	keep, err := keepOf(s)
	if err != nil {
		return nil, err
	}
	out, err := x.client.CopyOut(1, true)
	if err != nil {
		return nil, err
	}
	m, err := x.gateway.warehouse.Backup(x.ctx, backup.Request{User: x.login.User, WithData: s.WithData, Keep: keep}, out)
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		return nil, err
	}
	if keep > 0 {
		x.inform("The cleaner leaves the files of backup %d until %s, or until RELEASE BACKUP %[1]d.", m.ID, m.Expires.Format(time.RFC3339))
	} else if !s.WithData {
		x.warn(sqlerr.New(sqlerr.Warning, "The backup has no data, and the cleaner may remove the files that it names at any time."))
	}
	need := "No stored secret needs it at present."
	if m.Secrets {
		need = "Keep it apart: a restored server needs it to read the stored secrets."
	}
	x.inform("The backup omits the secret key (%s or %s). %s", secret.KeyFile, secret.Variable, need)
	return done("BACKUP"), nil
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

func (x *execution) showBackups() (*Result, error) {
	rows, err := syscat.Backups.Read(x.systemEnv())
	return listing("SHOW", syscat.Backups.Columns(), rows), err
}

func (x *execution) releaseBackup() (*Result, error) {
	if err := x.checkStandalone("RELEASE BACKUP"); err != nil {
		return nil, err
	}
	id := x.syntax.(*sql.ReleaseBackup).ID
	held, err := x.gateway.warehouse.ReleaseHold(catalog.ID(id))
	if !held {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "backup %d holds no files", id).WithHint("SHOW BACKUPS lists those that do.")
	}
	return done("RELEASE BACKUP"), err
}

// checkTables runs CHECK TABLE and CHECK ALL TABLES, which give a row for each finding.
func (x *execution) checkTables() (_ *Result, err error) {
	var t *catalog.Table
	if name := x.syntax.(*sql.CheckTables).Table; name != nil {
		if t, err = planner.FindTable(x.judgedEnv(), name); err != nil {
			return nil, err
		}
		if t.View != nil {
			return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a table`, t.Name)
		}
	}
	report, err := x.gateway.warehouse.Check(x.ctx, t)
	if err != nil {
		return nil, err
	}
	for _, name := range report.Unlisted {
		x.inform("The directory of %q belongs to another server, so it was not searched for strays.", name)
	}
	x.inform("Checked %d table(s): %d file(s), %.1f MB.", report.Tables, report.Files, float64(report.Bytes)/(1<<20))
	findings := syscat.Findings(report.Findings)
	rows, err := findings.Read(x.systemEnv())
	return listing("CHECK", findings.Columns(), rows), err
}
