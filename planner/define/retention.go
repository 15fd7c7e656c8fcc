package define

import (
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
	if t := &d.Table; t.Retention() > 0 && !t.Transactional {
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot set property "%s": "%s" is not a transactional table`, catalog.RetentionKey, t.Name)
	}
	return nil
}
