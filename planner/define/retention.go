package define

import (
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

func checkRetention(p sql.Property) (string, error) {
	if _, ok := catalog.ParseRetention(p.Value); !ok {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for property "%s": "%s"`, p.Key, p.Value).
			WithHint("Use an interval of up to 100 years with its unit, such as '7 days' or '90 minutes', or 'none'.").At(p.Location)
	}
	return p.Value, nil
}

// checkRetains refuses a retention to what cannot keep its old files. A reader
// that lists a classic table's directory would take them for rows.
func (d *Definition) checkRetains() error {
	t := &d.Table
	if retention, _ := catalog.ParseRetention(t.Properties[catalog.RetentionKey]); retention > 0 && !t.Transactional {
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot set property "%s": "%s" is not a transactional table`, catalog.RetentionKey, t.Name)
	}
	return nil
}

// keepingKeys start the properties by which other systems keep old files or versions.
var keepingKeys = []string{
	"history.", "no_cleanup", "hive.compactor.cleaner.retention.", "hive.compactor.delayed.cleanup.",
	"delta.deletedfileretentionduration", "delta.logretentionduration",
}

// checkKeeping refuses a property that looks as if it kept history, and would not.
func checkKeeping(p sql.Property) error {
	key := strings.ToLower(p.Key)
	if key == catalog.RetentionKey || strings.EqualFold(p.Value, "false") ||
		!slices.ContainsFunc(keepingKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, `cannot set property "%s": it would not keep old versions from the cleaner`, p.Key).
		WithHint("Use '%s', as in '%[1]s'='7 days'.", catalog.RetentionKey).At(p.Location)
}

// checkForParent checks a property of a database or a catalog, and returns the value
// to store. Of those that mean something to a table, only some are handed on.
func checkForParent(p sql.Property) (string, error) {
	if catalog.IsInherited(p.Key) {
		return rules[p.Key](p)
	}
	if strings.EqualFold(p.Key, keyImmutable) {
		return rules[keyImmutable](p)
	}
	return p.Value, checkKeeping(p)
}
