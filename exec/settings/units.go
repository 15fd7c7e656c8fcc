package settings

import "time"

// Milliseconds returns a setting that is a length of time as pg_settings has it, where -1 means never.
func (v *Values) Milliseconds(name string) (ms int64, isTime bool) {
	d, isTime := map[string]time.Duration{
		"statement_timeout": v.StatementTimeout, "lock_timeout": v.LockTimeout, "idle_session_timeout": v.IdleSessionTimeout,
		"idle_in_transaction_session_timeout": v.IdleInTransactionTimeout, "log_min_duration_statement": v.LogMinDuration,
	}[name]
	if d < 0 {
		return -1, isTime
	}
	return d.Milliseconds(), isTime
}
