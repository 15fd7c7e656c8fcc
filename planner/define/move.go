package define

import (
	"maps"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/storage/s3"
)

// MoveTable returns a table at the location as it was typed. The table's own
// settings go along only to the same scheme and endpoint.
func MoveTable(env *planner.Env, old *catalog.Table, s *sql.MoveTable) (*Definition, error) {
	if !old.IsTable() || s.View {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `cannot move "%s": only a table has a location`, old.Name)
	}
	if old.External {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `cannot move "%s": an external table's files are only read`, old.Name)
	}
	if s.Location == "" {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "a table's location cannot be empty")
	}
	if err := CheckPlacement(env, s.Location, s.Properties); err != nil {
		return nil, err
	}
	names := func(is func(key string) bool) bool {
		return slices.ContainsFunc(s.Properties, func(p sql.Property) bool { return is(p.Key) })
	}
	credential := func(key string) bool { return s3.GroupOf(key) == s3.Credentials }
	t := *old
	t.Location, t.Properties = s.Location, maps.Clone(old.Properties)
	maps.DeleteFunc(t.Properties, func(key, _ string) bool {
		return access.IsSetting(key) && (schemeOf(s.Location) != schemeOf(old.Location) || names(s3.NamesEndpoint)) ||
			credential(key) && names(credential)
	})
	d, err := AlterProperties(&t, &sql.AlterProperties{Altered: s.Altered, Properties: s.Properties})
	if err == nil && d.Table.Transactional != old.Transactional {
		return nil, sqlerr.Unsupported("making a table transactional while moving it").WithHint("Use SET TBLPROPERTIES before or after the move.")
	}
	return d, err
}

// schemeOf returns "" for a path, and one scheme for the two that mean S3.
func schemeOf(location string) string {
	switch scheme, _, ok := strings.Cut(strings.ToLower(location), ":/"); {
	case !ok:
		return ""
	case scheme == "s3":
		return "s3a"
	default:
		return scheme
	}
}
