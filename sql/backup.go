package sql

// Backup is BACKUP TO STDOUT.
type Backup struct {
	source
	WithData bool
	// Keep is the text of an interval, or nil.
	Keep *string
}

// ShowBackups is SHOW BACKUPS.
type ShowBackups struct{ source }

// ReleaseBackup is RELEASE BACKUP.
type ReleaseBackup struct {
	source
	ID int64
}

// CheckTables is CHECK TABLE, or with no Table, CHECK ALL TABLES.
type CheckTables struct {
	source
	Table *RelationName
}

// backupStatement returns nil if the statement is not about backups or checks.
func (p *parser) backupStatement() Statement {
	switch {
	case p.accept("backup"):
		p.expect("to", "stdout")
		s := &Backup{WithData: p.accept("with", "data")}
		if p.accept("keep") {
			s.Keep = new(p.stringValue())
		}
		return s
	case p.ahead(2).kind == tokEnd && p.accept("show", "backups"):
		return &ShowBackups{}
	// A savepoint may be called backup.
	case p.ahead(2).kind != tokEnd && p.accept("release", "backup"):
		return &ReleaseBackup{ID: p.integer()}
	case p.accept("check", "all", "tables"):
		return &CheckTables{}
	case p.accept("check", "table"):
		return &CheckTables{Table: p.tableName()}
	}
	return nil
}
