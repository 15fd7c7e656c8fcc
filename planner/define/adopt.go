package define

import (
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// These say how a table is created, and are not stored.
const (
	keyAdopt    = "adopt"
	keyAborted  = "adopt.aborted.write.ids"
	keyExternal = "external"
)

const (
	// keyColumnsBy is read by the survey of the files, from the definition.
	keyColumnsBy         = "adopt.columns.by"
	keyTransactionalKind = "transactional_properties"
	insertOnly           = "insert_only"
)

// CheckForeignFiles admits only an administrator to a statement that takes in
// files which the gateway did not write, or gives a table's files new meaning.
func CheckForeignFiles(env *planner.Env) error {
	return env.Subject.NeedAdministrator("adopt, attach or convert a table's files")
}

func parseWriteIDs(list string) (ids []int64, ok bool) {
	if strings.TrimSpace(list) == "" {
		return nil, true
	}
	for item := range strings.SplitSeq(list, ",") {
		id, err := strconv.ParseInt(strings.TrimSpace(item), 10, 64)
		if err != nil || id < 1 {
			return nil, false
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.Compact(ids), true
}

func checkWriteIDs(p sql.Property) (string, error) {
	if _, ok := parseWriteIDs(p.Value); !ok {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for property "%s": "%s"`, p.Key, p.Value).
			WithHint("Give write ids, separated by commas.").At(p.Location)
	}
	return p.Value, nil
}

// takeProperty removes a property, and returns its value.
func takeProperty(t *catalog.Table, key string) (string, bool) {
	value, ok := t.Properties[key]
	delete(t.Properties, key)
	return value, ok
}

// settleOrigin decides whether the table's files are there already, and whose they will be.
func (b tableBuilder) settleOrigin() error {
	t := &b.Table
	adopt, _ := takeProperty(t, keyAdopt)
	external, _ := takeProperty(t, keyExternal)
	aborted, hasAborted := takeProperty(t, keyAborted)
	adopts := adopt == "true"
	t.External = b.stmt.External || external == "true"
	t.AbortedWrites, _ = parseWriteIDs(aborted)
	b.Found = adopts || t.External
	if t.Properties[keyTransactionalKind] == insertOnly && adopts {
		t.Properties[keyTransactionalKind] = "default"
		b.notice(`insert-only table "%s" becomes fully transactional`, t.Name)
	}
	invalid := func(format string, args ...any) *sqlerr.Error {
		return sqlerr.New(sqlerr.InvalidTableDefinition, format, args...)
	}
	switch {
	case t.External && (b.stmt.Transactional || t.Properties[keyTransactional] == "true"):
		return sqlerr.Unsupported("an external table that is transactional").WithHint("Leave out EXTERNAL, and add 'adopt'='true'.")
	case t.Properties[keyTransactionalKind] == insertOnly:
		return sqlerr.Unsupported("creating an insert-only table")
	case hasAborted && (!adopts || t.Properties[keyTransactional] == "false"):
		return invalid(`property "%s" is only for adopting a transactional table`, keyAborted)
	case !b.Found:
		return nil
	case t.External && (adopts || external == "false"):
		return invalid(`table "%s" is declared both external and managed`, t.Name)
	case t.Temporary:
		return sqlerr.Unsupported("a temporary table on files that are there already")
	case b.stmt.Query != nil:
		return sqlerr.Unsupported("CREATE TABLE AS on files that are there already")
	case t.External && len(t.Checks) > 0:
		return sqlerr.Unsupported("a CHECK constraint on an external table")
	case t.External:
		t.Properties[keyTransactional] = "false"
		if strings.EqualFold(t.Properties["external.table.purge"], "true") {
			b.notice(`property "external.table.purge" has no effect: dropping table "%s" will leave its files`, t.Name)
		}
	}
	return CheckForeignFiles(b.env)
}

// checkOriginKept refuses, in ALTER TABLE, what only CREATE TABLE can say.
func (d *Definition) checkOriginKept() error {
	t := &d.Table
	adopt, _ := takeProperty(t, keyAdopt)
	external, named := takeProperty(t, keyExternal)
	_, hasAborted := takeProperty(t, keyAborted)
	switch {
	case adopt == "true" || hasAborted:
		return sqlerr.Unsupported(`adopting files into table "%s", which exists`, t.Name).WithHint("Give 'adopt' in CREATE TABLE.")
	case named && external != strconv.FormatBool(t.External), t.External && t.Properties[keyTransactional] == "true":
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot change whether table "%s" is external`, t.Name).
			WithHint("To take over an external table's files, drop it, and create it without EXTERNAL and with 'adopt'='true'.")
	case t.Properties[keyTransactionalKind] == insertOnly:
		return sqlerr.Unsupported("making a table insert-only")
	}
	return nil
}

// Reading is one way to take what a CREATE TABLE for another system's files leaves open.
type Reading struct {
	// PostgresFloat takes the type float for double precision, and not for real as Hive does.
	PostgresFloat bool
	// OldHash takes a missing bucketing_version for 1, as Hive does.
	OldHash bool
}

// Apply returns the statement with nothing left open.
func (r Reading) Apply(s *sql.CreateTable) *sql.CreateTable {
	read := *s
	read.Columns, read.PartitionedBy = slices.Clone(s.Columns), slices.Clone(s.PartitionedBy)
	for _, columns := range [][]sql.Column{read.Columns, read.PartitionedBy} {
		for i, c := range columns {
			if c.HiveType != nil && !r.PostgresFloat {
				columns[i].Type = c.HiveType
			}
		}
	}
	if r.OldHash {
		read.Properties = append(slices.Clip(s.Properties), sql.Property{Key: keyBucketingVersion, Value: "1"})
	}
	return &read
}

// After returns a reading that could mend an error which the files gave, if there is one.
func (r Reading) After(s *sql.CreateTable, err error) (Reading, bool) {
	hasFloat := slices.ContainsFunc(s.Columns, func(c sql.Column) bool { return c.HiveType != nil })
	hasVersion := slices.ContainsFunc(s.Properties, func(p sql.Property) bool { return storedKey(p.Key) == keyBucketingVersion })
	switch {
	case sqlerr.Is(err, sqlerr.DatatypeMismatch) && hasFloat && !r.PostgresFloat:
		r.PostgresFloat = true
	case sqlerr.Is(err, sqlerr.InvalidTableDefinition) && s.Clustering != nil && !hasVersion && !r.OldHash:
		r.OldHash = true
	default:
		return r, false
	}
	return r, true
}
