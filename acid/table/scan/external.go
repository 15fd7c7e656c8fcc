package scan

import (
	"errors"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
)

// outdated adds the way out to the error of a scan that met a changed file of an external table.
func outdated(t *catalog.Table, err error) error {
	var e *sqlerr.Error
	if t.External && errors.As(err, &e) && (e.Code == sqlerr.UndefinedFile || e.Code == sqlerr.DataCorrupted) {
		return e.WithHint("If the files of external table %q have changed, run MSCK REPAIR TABLE.", t.Name)
	}
	return err
}
