package metastore

import (
	"context"
	"slices"
	"strings"

	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/catalog"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

func init() {
	serve("get_all_databases", func(h *handler, _ context.Context, _ *api.ThriftHiveMetastoreGetAllDatabasesArgs, r *api.ThriftHiveMetastoreGetAllDatabasesResult) (err error) {
		r.Success, err = h.databaseNames("")
		return err
	})
	serve("get_databases", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetDatabasesArgs, r *api.ThriftHiveMetastoreGetDatabasesResult) (err error) {
		r.Success, err = h.databaseNames(a.Pattern)
		return err
	})
	serve("get_database", (*handler).getDatabase)
	serve("create_database", (*handler).createDatabase)
	serve("alter_database", (*handler).alterDatabase)
	serve("drop_database", (*handler).dropDatabase)
}

// databases returns those that match a pattern. The default one has both its names.
func databases(r catalog.Reader, pattern string) (found []database, err error) {
	catalogName, pattern := splitCatalog(nil, pattern)
	c, err := findCatalog(r, catalogName)
	if err != nil {
		return nil, err
	}
	for _, db := range r.Databases(c.ID) {
		if found = append(found, database{db, c, db.Name}); db.Name == catalog.DefaultDatabase {
			found = append(found, database{db, c, catalog.DefaultDatabaseAlias})
		}
	}
	slices.SortFunc(found, func(a, b database) int { return strings.Compare(a.asked, b.asked) })
	return slices.DeleteFunc(found, func(db database) bool { return !matches(pattern, db.asked) }), nil
}

func (h *handler) databaseNames(pattern string) ([]string, error) {
	found, err := databases(h.warehouse.Catalog(), pattern)
	return each(found, func(db database) string { return db.asked }), err
}

// each maps a list to one that is never nil, which Thrift would take for no result.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func (h *handler) getDatabase(ctx context.Context, a *api.ThriftHiveMetastoreGetDatabaseArgs, r *api.ThriftHiveMetastoreGetDatabaseResult) error {
	reader := h.warehouse.Catalog()
	db, err := findDatabase(reader, nil, a.Name)
	if err != nil {
		return err
	}
	r.Success = &api.Database{
		Name: db.asked, Description: db.Comment, LocationUri: h.txns.Home(ctx, db.Database), Parameters: parametersOf(db.Properties),
		OwnerName: new(catalog.OwnerName(reader, db.ID)), OwnerType: new(api.PrincipalType_USER), CatalogName: &db.in.Name,
	}
	return nil
}

func (h *handler) createDatabase(ctx context.Context, a *api.ThriftHiveMetastoreCreateDatabaseArgs, _ *api.ThriftHiveMetastoreCreateDatabaseResult) (err error) {
	sent := a.Database
	s := &sql.CreateDatabase{Comment: sent.Description, Location: sent.LocationUri}
	s.Database.Catalog, s.Database.Name = splitCatalog(sent.CatalogName, sent.Name)
	if s.Database.Name, err = newName("database", s.Database.Name); err != nil {
		return err
	}
	if s.Properties, _, err = changes(nil, sent.Parameters); err != nil {
		return err
	}
	if err := checkText(s.Comment, s.Location); err != nil {
		return err
	}
	return h.define(ctx, s)
}

func (h *handler) alterDatabase(ctx context.Context, a *api.ThriftHiveMetastoreAlterDatabaseArgs, _ *api.ThriftHiveMetastoreAlterDatabaseResult) error {
	db, err := findDatabase(h.warehouse.Catalog(), nil, a.Dbname)
	if err != nil {
		return err
	}
	sent := a.Db
	if !strings.EqualFold(sent.Name, db.asked) {
		return sqlerr.Unsupported("renaming a database through the metastore")
	}
	if err := checkText(sent.Description, sent.LocationUri); err != nil {
		return err
	}
	set, unset, err := changes(parametersOf(db.Properties), sent.Parameters)
	if err != nil {
		return err
	}
	if sent.Description != db.Comment {
		set = append(set, sql.Property{Key: "comment", Value: sent.Description})
	}
	setting := &sql.AlterDatabase{Database: db.sqlName(), PropertyChange: sql.PropertyChange{Properties: set}}
	if !sameLocation(sent.LocationUri, h.txns.Home(ctx, db.Database)) {
		setting.Location = sent.LocationUri
	}
	return h.define(ctx, setting, &sql.AlterDatabase{Database: db.sqlName(), PropertyChange: sql.PropertyChange{Properties: unset, Unset: true, IfExists: true}})
}

func (h *handler) dropDatabase(ctx context.Context, a *api.ThriftHiveMetastoreDropDatabaseArgs, _ *api.ThriftHiveMetastoreDropDatabaseResult) error {
	reader := h.warehouse.Catalog()
	db, err := findDatabase(reader, nil, a.Name)
	if err != nil {
		return err
	}
	if a.Cascade && !a.DeleteData && slices.ContainsFunc(reader.Tables(db.ID), ownsFiles) {
		return errKeepFiles
	}
	for _, t := range reader.Tables(db.ID) {
		if err := h.client.mayUse(t.Name, t.Transactional); err != nil {
			return err
		}
	}
	return h.define(ctx, &sql.DropDatabase{Databases: []sql.DatabaseName{db.sqlName()}, Cascade: a.Cascade})
}
