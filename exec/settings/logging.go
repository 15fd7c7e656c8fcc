package settings

import (
	"strings"
	"time"

	"acidgate/sql/sqlerr"
)

const logMinDuration = "log_min_duration_statement"

// slowThreshold reads a duration, or -1 for none.
func slowThreshold(v *Values, value string) (string, error) {
	if strings.TrimSuffix(strings.TrimSpace(value), "ms") == "-1" {
		v.LogMinDuration = -1
		return "-1", nil
	}
	return duration(func(v *Values, d time.Duration) { v.LogMinDuration = d })(v, value)
}

// MaySet returns 42501 for a setting that only an administrator may change, unless one asks.
func MaySet(name string, isAdministrator func() bool) error {
	if strings.EqualFold(name, logMinDuration) && !isAdministrator() {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set parameter "%s"`, logMinDuration)
	}
	return nil
}
