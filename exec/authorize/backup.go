package authorize

import "acidgate/sql"

// Backups and checks. A backup has every row, and every role's password verifier.
func init() {
	declare(func(c *Check, _ *sql.Backup) error { return c.Subject.NeedAdministrator("take a backup") })
	declare(func(c *Check, _ *sql.ShowBackups) error { return c.Subject.NeedAdministrator("list backups") })
	declare(func(c *Check, _ *sql.ReleaseBackup) error { return c.Subject.NeedAdministrator("release a backup") })
	declare(func(c *Check, s *sql.CheckTables) error {
		if s.Table == nil {
			return c.Subject.NeedAdministrator("check all tables")
		}
		return c.Owns(s.Table)
	})
}
