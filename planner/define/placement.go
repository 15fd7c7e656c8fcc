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
)

const placing = "name a location or set up a store"

// CheckPlacement checks a location, which may be empty, and the settings of
// stores among the properties. Every statement that names either comes here,
// and only an administrator passes. No error repeats a value.
func CheckPlacement(env *planner.Env, location string, properties []sql.Property) error {
	places := slices.ContainsFunc(properties, func(p sql.Property) bool { return access.IsSetting(p.Key) })
	if err := env.Subject.NeedAdministrator(placing); err != nil && (places || location != "") {
		return err
	}
	if access.HoldsCredentials(location) {
		return credentialsInURI("a location")
	}
	return nil
}

func credentialsInURI(what string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "%s cannot hold credentials or a query", what).
		WithHint("Give keys as the properties fs.s3a.access.key and fs.s3a.secret.key, which are stored encrypted.")
}

// checkSetting checks a property that is a secret or the setting of a store.
func (d *Definition) checkSetting(p sql.Property) error {
	if access.IsSecret(p.Key) && p.Value == access.Mask {
		return sqlerr.New(sqlerr.InvalidParameterValue, `the value of property "%s" is the mask that stands for a secret`, p.Key).
			WithHint("Give the secret itself.").At(p.Location)
	}
	if !access.IsSetting(p.Key) {
		return nil
	}
	notices, err := access.Check(p.Key, p.Value)
	if err != nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%v", err).At(p.Location)
	}
	for _, notice := range notices {
		d.notice("%s", notice)
	}
	return nil
}

// parentKey folds the case of the keys that mean something to a catalog or database.
func parentKey(key string) string {
	if lower := strings.ToLower(key); access.IsSetting(key) || catalog.IsInherited(lower) ||
		slices.Contains([]string{keyComment, access.Warehouse, access.MetastoreURI}, lower) {
		return lower
	}
	return key
}

// changeParent returns the properties of a catalog or database after a change,
// and the notices. As with a table, the property comment is the comment.
func changeParent(old catalog.Properties, comment *string, c sql.PropertyChange) (catalog.Properties, []*sqlerr.Error, error) {
	var d Definition
	properties, changed := catalog.Properties{}, slices.Clone(c.Properties)
	maps.Copy(properties, old)
	if *comment != "" {
		properties[keyComment] = *comment
	}
	for i := range changed {
		// A key may have been stored in another case before it meant something.
		if _, stored := properties[changed[i].Key]; !stored || !c.Unset {
			changed[i].Key = parentKey(changed[i].Key)
		}
	}
	if err := checkKeys(changed); err != nil {
		return nil, nil, err
	}
	for _, p := range changed {
		_, exists := properties[p.Key]
		switch {
		case !c.Unset:
			err := d.checkSetting(p)
			if err == nil {
				properties[p.Key], err = checkForParent(p)
			}
			if err != nil {
				return nil, nil, err
			}
		case exists:
			delete(properties, p.Key)
		case c.IfExists:
			d.notice(`property "%s" does not exist, skipping`, p.Key)
		default:
			return nil, nil, sqlerr.New(sqlerr.UndefinedObject, `property "%s" does not exist`, p.Key).At(p.Location)
		}
	}
	*comment = properties[keyComment]
	delete(properties, keyComment)
	return properties, d.Notices, nil
}

// Catalog returns a catalog with its properties changed. A new one starts with none.
func Catalog(env *planner.Env, c catalog.Catalog, change sql.PropertyChange) (catalog.Catalog, []*sqlerr.Error, error) {
	properties, notices, err := changeParent(c.Properties, &c.Comment, change)
	if err != nil {
		return c, nil, err
	}
	var warehouse string
	for _, p := range change.Properties {
		switch key := parentKey(p.Key); {
		case (key == access.Warehouse || key == access.MetastoreURI) && !env.Subject.IsAdministrator():
			return c, nil, env.Subject.NeedAdministrator(placing)
		case change.Unset:
		case key == access.Warehouse:
			if warehouse = p.Value; warehouse == "" {
				return c, nil, sqlerr.New(sqlerr.InvalidParameterValue, "a catalog's warehouse cannot be empty").At(p.Location)
			}
		case key == access.MetastoreURI && access.HoldsCredentials(p.Value):
			return c, nil, credentialsInURI(`property "uri"`).At(p.Location)
		case key == access.MetastoreURI:
			notices = append(notices, sqlerr.New(sqlerr.SuccessfulCompletion, `property "uri" is kept, and has no effect: the gateway is its own metastore`))
		}
	}
	c.Properties = properties
	return c, notices, CheckPlacement(env, warehouse, change.Properties)
}

// AlterDatabase returns a database with its properties changed, and its location
// if that is not empty.
func AlterDatabase(env *planner.Env, db catalog.Database, location string, change sql.PropertyChange) (catalog.Database, []*sqlerr.Error, error) {
	if err := CheckPlacement(env, location, change.Properties); err != nil {
		return db, nil, err
	}
	if location != "" {
		db.Location = location
	}
	properties, notices, err := changeParent(db.Properties, &db.Comment, change)
	db.Properties = properties
	return db, notices, err
}
