package define

import (
	"maps"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/catalog/policy"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

const (
	keyTransactional    = "transactional"
	keyBucketingVersion = "bucketing_version"
	keyBuffer           = catalog.BufferKey
	keyImmutable        = "immutable"
	// keyComment is how Hive changes a table's comment.
	keyComment = "comment"
)

// A rule checks a property of a table, and returns the value to store.
type rule func(p sql.Property) (string, error)

// rules has the properties that mean something, except for orc.*, which the
// writer of files checks, and the policy of compaction. Their keys have no case.
var rules = map[string]rule{
	keyTransactional:     oneOf("true", "false"),
	keyBucketingVersion:  oneOf("1", "2"),
	keyTransactionalKind: oneOf("default", insertOnly),
	keyExternal:          oneOf("true", "false"),
	keyAdopt:             oneOf("true", "false"),
	keyAborted:           checkWriteIDs,
	keyColumnsBy:         oneOf("id", "name"),
	keyBuffer:            oneOf("auto", "true", "false"),

	keyImmutable: onlyIf("false", "an immutable table"),
	"format":     onlyIf("ORC", "a format other than ORC"),

	catalog.RetentionKey: checkRetention,

	// These lay a table out in Trino's dialect.
	"partitioned_by":    useClause("PARTITIONED BY"),
	"bucketed_by":       useClause("CLUSTERED BY"),
	"bucket_count":      useClause("CLUSTERED BY"),
	"sorted_by":         useClause("SORTED BY"),
	"external_location": useClause("LOCATION"),
}

// lacking leaves out the value, which may be a secret.
func lacking(p sql.Property, feature string) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, `cannot set property "%s": %s is not supported`, p.Key, feature).At(p.Location)
}

func onlyIf(harmless, feature string) rule {
	return func(p sql.Property) (string, error) {
		if !strings.EqualFold(p.Value, harmless) {
			return "", lacking(p, feature)
		}
		return harmless, nil
	}
}

func useClause(clause string) rule {
	return func(p sql.Property) (string, error) {
		return "", sqlerr.Unsupported(`property "%s"`, p.Key).WithHint("Use the %s clause.", clause).At(p.Location)
	}
}

func oneOf(values ...string) rule {
	return func(p sql.Property) (string, error) {
		for _, v := range values {
			if strings.EqualFold(v, p.Value) {
				return v, nil
			}
		}
		return "", sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for property "%s": "%s"`, p.Key, p.Value).
			WithHint("Valid values are %s.", strings.Join(values, ", ")).At(p.Location)
	}
}

// storedKey folds the case of the keys that mean something.
func storedKey(key string) string {
	if lower := strings.ToLower(key); rules[lower] != nil || policy.Means(lower) || lower == keyComment ||
		access.IsSetting(key) || strings.HasPrefix(lower, "orc.") {
		return lower
	}
	return key
}

func checkKeys(properties []sql.Property) error {
	seen := map[string]bool{}
	for _, p := range properties {
		key := storedKey(p.Key)
		if key == "" {
			return sqlerr.New(sqlerr.InvalidParameterValue, "a property's name cannot be empty").At(p.Location)
		}
		if seen[key] {
			return sqlerr.New(sqlerr.InvalidParameterValue, `property "%s" specified more than once`, p.Key).At(p.Location)
		}
		seen[key] = true
	}
	return nil
}

// setProperties checks properties and puts them in the table.
func (d *Definition) setProperties(properties []sql.Property) error {
	if err := checkKeys(properties); err != nil {
		return err
	}
	for _, p := range properties {
		key, lower := storedKey(p.Key), strings.ToLower(p.Key)
		if key == keyComment {
			d.Table.Comment = p.Value
			continue
		}
		if access.IsSetting(key) && !d.Table.IsTable() {
			return sqlerr.New(sqlerr.WrongObjectType, `cannot set property "%s": a view has no files`, p.Key).At(p.Location)
		}
		if key == catalog.RetentionKey && !d.Table.IsTable() {
			return sqlerr.New(sqlerr.WrongObjectType, `cannot set property "%s": a view has no history`, p.Key).At(p.Location)
		}
		if err := d.checkSetting(p); err != nil {
			return err
		}
		if err := checkKeeping(p); err != nil {
			return err
		}
		if rules[key] == nil && strings.HasPrefix(lower, keyAdopt+".") {
			return sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized property "%s"`, p.Key).
				WithHint(`Perhaps you meant "%s".`, keyAborted).At(p.Location)
		}
		check := rules[key]
		if !d.Table.IsTable() && viewRules[key] != nil {
			check = viewRules[key]
		}
		if check != nil {
			var err error
			if p.Value, err = check(p); err != nil {
				return err
			}
		}
		d.Table.Properties[key] = p.Value
	}
	return nil
}

// settleLayout applies the two properties that decide how files are laid out, and
// spells out their defaults for readers to whom absence means the opposite.
func (d *Definition) settleLayout(mustBeTransactional bool) error {
	t := &d.Table
	t.Transactional = t.Properties[keyTransactional] != "false"
	if !t.Transactional && (mustBeTransactional || t.Properties[keyTransactionalKind] != "") {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `table "%s" is declared both transactional and not`, t.Name)
	}
	if !t.Transactional && t.Properties[keyBuffer] == "true" {
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot set property "%s" of table "%s": it is not transactional`, keyBuffer, t.Name).
			WithDetail("Other systems read its files without asking for a snapshot, and would miss buffered rows.")
	}
	version := 2
	if t.Properties[keyBucketingVersion] == "1" {
		version = 1
	}
	if t.Bucketing != nil {
		t.Bucketing.Version = version
	}
	t.Properties[keyTransactional] = strconv.FormatBool(t.Transactional)
	t.Properties[keyBucketingVersion] = strconv.Itoa(version)
	return nil
}

// AlterProperties returns the table with properties set or removed.
func AlterProperties(old *catalog.Table, s *sql.AlterProperties) (*Definition, error) {
	d := &Definition{Table: *old}
	d.Table.Properties = catalog.Properties{}
	maps.Copy(d.Table.Properties, old.Properties)
	change := d.setProperties
	if s.Unset {
		change = func(properties []sql.Property) error { return d.unsetProperties(properties, s.IfExists) }
	}
	if err := change(s.Properties); err != nil {
		return nil, err
	}
	if err := d.checkOriginKept(); err != nil || !old.IsTable() {
		return d, err
	}
	for _, key := range []string{keyTransactional, keyBucketingVersion} {
		if value := d.Table.Properties[key]; value != old.Properties[key] && (key != keyTransactional || value != "true") {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, `cannot change property "%s" of table "%s"`, key, old.Name).
				WithDetail("It decides how the table's files are laid out.").
				WithHint("Copy the rows to a new table with CREATE TABLE AS.")
		}
	}
	if err := d.settleLayout(false); err != nil {
		return nil, err
	}
	return d, d.checkPolicy(old.Properties)
}

// checkPolicy checks together the properties that say when the table is compacted and cleaned.
func (d *Definition) checkPolicy(old catalog.Properties) error {
	if err := d.checkRetains(); err != nil {
		return err
	}
	notices, err := policy.Check(old, &d.Table)
	for _, notice := range notices {
		d.notice("%s", notice)
	}
	return err
}

func (d *Definition) unsetProperties(properties []sql.Property, ifExists bool) error {
	for _, p := range properties {
		key := storedKey(p.Key)
		_, exists := d.Table.Properties[key]
		switch {
		case exists:
			delete(d.Table.Properties, key)
		case key == keyComment && d.Table.Comment != "":
			d.Table.Comment = ""
		case ifExists:
			d.notice(`property "%s" of relation "%s" does not exist, skipping`, key, d.Table.Name)
		default:
			return sqlerr.New(sqlerr.UndefinedObject, `property "%s" of relation "%s" does not exist`, key, d.Table.Name).At(p.Location)
		}
	}
	return nil
}
