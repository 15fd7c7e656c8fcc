package metastore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

func init() {
	serve("create_table", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreCreateTableArgs, _ *api.ThriftHiveMetastoreCreateTableResult) error {
		return h.createTable(ctx, a.Tbl)
	})
	serve("create_table_with_environment_context", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreCreateTableWithEnvironmentContextArgs, _ *api.ThriftHiveMetastoreCreateTableWithEnvironmentContextResult) error {
		return h.createTable(ctx, a.Tbl)
	})
	serve("drop_table", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreDropTableArgs, _ *api.ThriftHiveMetastoreDropTableResult) error {
		return h.dropTable(ctx, a.Dbname, a.Name, a.DeleteData)
	})
	serve("drop_table_with_environment_context", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreDropTableWithEnvironmentContextArgs, _ *api.ThriftHiveMetastoreDropTableWithEnvironmentContextResult) error {
		return h.dropTable(ctx, a.Dbname, a.Name, a.DeleteData)
	})
	serve("alter_table", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreAlterTableArgs, _ *api.ThriftHiveMetastoreAlterTableResult) error {
		return h.alterTable(ctx, nil, a.Dbname, a.TblName, a.NewTbl_, 0)
	})
	serve("alter_table_with_environment_context", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreAlterTableWithEnvironmentContextArgs, _ *api.ThriftHiveMetastoreAlterTableWithEnvironmentContextResult) error {
		return h.alterTable(ctx, nil, a.Dbname, a.TblName, a.NewTbl_, 0)
	})
	serve("alter_table_req", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreAlterTableReqArgs, r *api.ThriftHiveMetastoreAlterTableReqResult) error {
		r.Success = &api.AlterTableResponse{}
		return h.alterTable(ctx, a.Req.CatName, a.Req.DbName, a.Req.TableName, a.Req.Table, a.Req.WriteId)
	})
	serve("truncate_table", (*handler).truncateTable)
}

var errKeepFiles = sqlerr.Unsupported("dropping a managed table and keeping its files")

func checkFormat(sd *api.StorageDescriptor) error {
	switch {
	case sd == nil:
		return invalid("the call lacks a storage descriptor")
	case sd.InputFormat != orcInput:
		return sqlerr.Unsupported("a format other than ORC, such as %.100q,", sd.InputFormat)
	case sd.SkewedInfo != nil && len(sd.SkewedInfo.SkewedColNames) > 0:
		return sqlerr.Unsupported("SKEWED BY")
	}
	return nil
}

func columns(fields []*api.FieldSchema) ([]sql.Column, error) {
	parsed := make([]sql.Column, len(fields))
	for i, f := range fields {
		name, nameErr := newName("column", f.Name)
		t, typeErr := parseType(f.Type)
		if err := cmp.Or(nameErr, typeErr, checkText(f.Comment)); err != nil {
			return nil, err
		}
		parsed[i] = sql.Column{Name: sql.Name{Name: name}, Type: &t, Comment: f.Comment}
	}
	return parsed, nil
}

func clustering(sd *api.StorageDescriptor) *sql.Clustering {
	if sd.NumBuckets <= 0 || len(sd.BucketCols) == 0 {
		return nil
	}
	name := func(column string) sql.Name { return sql.Name{Name: strings.ToLower(column)} }
	return &sql.Clustering{
		Buckets: int64(sd.NumBuckets), Columns: each(sd.BucketCols, name),
		SortedBy: each(sd.SortCols, func(o *api.Order) sql.SortKey { return sql.SortKey{Name: name(o.Col), Descending: o.Order == 0} }),
	}
}

func (h *handler) createTable(ctx context.Context, sent *api.Table) error {
	db, err := findDatabase(h.warehouse.Catalog(), sent.CatName, sent.DbName)
	if err != nil {
		return err
	}
	if kind := cmp.Or(sent.TableType, managedTable); kind != managedTable && kind != externalTable {
		return sqlerr.Unsupported("creating a table of type %.100s through the metastore", kind)
	}
	name, err := newName("table", sent.TableName)
	if err := cmp.Or(err, checkFormat(sent.Sd), h.client.mayDefine(sent)); err != nil {
		return err
	}
	s := &sql.CreateTable{Table: db.relation(name), Location: sent.Sd.Location, Clustering: clustering(sent.Sd)}
	if s.Location == "" && sent.Sd.SerdeInfo != nil {
		s.Location = sent.Sd.SerdeInfo.Parameters[sparkPathKey]
	}
	var dataErr, keyErr error
	s.Columns, dataErr = columns(sent.Sd.Cols)
	s.PartitionedBy, keyErr = columns(sent.PartitionKeys)
	s.Properties, _, err = changes(nil, sent.Parameters)
	if err := cmp.Or(dataErr, keyErr, err, checkText(s.Location)); err != nil {
		return err
	}
	byDefault := func(key, value string) {
		if !slices.ContainsFunc(s.Properties, func(p sql.Property) bool { return strings.EqualFold(p.Key, key) }) {
			s.Properties = append(s.Properties, sql.Property{Key: key, Value: value})
		}
	}
	// To Hive, what is left out means the opposite of what it does in our SQL.
	byDefault("transactional", "false")
	byDefault("bucketing_version", "1")
	if sent.TableType == externalTable {
		byDefault("external", "true")
	} else if s.Location == "" || sameLocation(s.Location, h.txns.Home(ctx, db.Database)+"/"+name) {
		filled, err := h.txns.HoldsPlainFiles(ctx, db.Database, name)
		// A store that the table's own parameters set up cannot be listed yet, and gets the usual checks.
		if err != nil && !slices.ContainsFunc(s.Properties, func(p sql.Property) bool { return access.IsSetting(strings.ToLower(p.Key)) }) {
			return err
		}
		if filled {
			byDefault("adopt", "true")
		}
	}
	return h.define(ctx, s)
}

func (h *handler) dropTable(ctx context.Context, databaseName, name string, withFiles bool) error {
	t, err := h.findTable(nil, databaseName, name)
	if err != nil {
		return err
	}
	if !withFiles && ownsFiles(t.Table) {
		return errKeepFiles
	}
	if err := h.define(ctx, &sql.Drop{Names: []*sql.RelationName{t.db.relation(t.Name)}, View: t.IsView()}); err != nil {
		return err
	}
	// Trino creates no table whose directory exists. What fails here is left to the cleaner.
	_ = h.warehouse.Cleaner().CleanDirectory(ctx, t.ID)
	return nil
}

func (h *handler) truncateTable(ctx context.Context, a *api.ThriftHiveMetastoreTruncateTableArgs, _ *api.ThriftHiveMetastoreTruncateTableResult) error {
	return h.txns.Run(ctx, "TRUNCATE TABLE", func(st *txn.Statement) error {
		t, err := h.findTable(nil, a.DbName, a.TableName)
		if err != nil {
			return err
		}
		// Some clients send an empty list for none.
		return st.Truncate(ctx, t.Table, append([]string(nil), a.PartNames...))
	})
}

// alterTable applies whatever differs in the table that a client has sent.
// Mostly nothing does, and the call says that a write is complete.
func (h *handler) alterTable(ctx context.Context, catalogField *string, databaseName, name string, sent *api.Table, write int64) error {
	t, err := h.findTable(catalogField, databaseName, name)
	if err != nil {
		return err
	}
	if err := cmp.Or(h.checkSameLayout(t, sent), h.client.mayDefine(sent)); err != nil {
		return err
	}
	if write > 0 {
		// What came with it is as old as the client's look at the table.
		return h.txns.Finish(t.Table, manifest.WriteID(write))
	}
	statements, err := h.alterations(t, sent)
	if err != nil {
		return err
	}
	commented := *t.Table
	commented.Columns = slices.Clone(t.Columns)
	for i, f := range slices.Concat(sent.Sd.Cols, sent.PartitionKeys) {
		if commented.Columns[i].Comment = f.Comment; checkText(f.Comment) != nil {
			return checkText(f.Comment)
		}
	}
	sameComments := slices.EqualFunc(t.Columns, commented.Columns, func(a, b catalog.Column) bool { return a.Comment == b.Comment })
	if !t.Transactional && t.PartitionColumns == 0 {
		if err := h.txns.Touch(ctx, t.Table, nil); err != nil {
			return err
		}
	}
	if len(statements) == 0 && sameComments {
		return nil
	}
	return h.txns.Run(ctx, "ALTER TABLE", func(st *txn.Statement) error {
		if st.Catalog().TableByID(t.ID) != t.Table {
			return sqlerr.New(sqlerr.SerializationFailure, "table %q was altered by another transaction", t.Name)
		}
		if !sameComments {
			if _, err := st.AlterTable(ctx, t.Table, commented); err != nil {
				return err
			}
		}
		return h.run(ctx, st, statements)
	})
}

func (h *handler) checkSameLayout(t relation, sent *api.Table) error {
	if t.IsView() {
		return sqlerr.Unsupported("altering a view through the metastore")
	}
	if err := checkFormat(sent.Sd); err != nil {
		return err
	}
	sd := descriptor(t.Table, h.txns.URI(t.Location))
	if !sameLocation(sent.Sd.Location, sd.Location) {
		return invalid("table %q lies at %q, and only ALTER TABLE ... MOVE TO can change that", t.Name, sd.Location)
	}
	same := func(a, b *api.FieldSchema) bool {
		return strings.EqualFold(a.Name, b.Name) && strings.EqualFold(a.Type, b.Type)
	}
	if !slices.EqualFunc(sent.Sd.Cols, sd.Cols, same) || !slices.EqualFunc(sent.PartitionKeys, each(t.PartitionKey(), field), same) ||
		!slices.EqualFunc(sent.Sd.BucketCols, sd.BucketCols, strings.EqualFold) || max(sent.Sd.NumBuckets, 0) != max(sd.NumBuckets, 0) {
		return sqlerr.Unsupported("changing the columns or buckets of table %q through the metastore", t.Name)
	}
	return nil
}

// alterations returns the statements that give a table the parameters and the name that were sent.
func (h *handler) alterations(t relation, sent *api.Table) (statements []sql.Statement, err error) {
	shown, wanted := tableParameters(t.Table), maps.Collect(maps.All(sent.Parameters))
	// Leaving these out changes nothing.
	for _, key := range []string{"transactional", "bucketing_version", "EXTERNAL"} {
		if value, ok := shown[key]; ok && wanted[key] == "" {
			wanted[key] = value
		}
	}
	set, unset, err := changes(shown, wanted)
	if err != nil {
		return nil, err
	}
	if len(unset) > 0 {
		statements = append(statements, &sql.AlterProperties{Altered: t.altered(), Properties: unset, Unset: true, IfExists: true})
	}
	if len(set) > 0 {
		statements = append(statements, &sql.AlterProperties{Altered: t.altered(), Properties: set})
	}
	to, err := findDatabase(h.warehouse.Catalog(), &t.db.in.Name, sent.DbName)
	if err != nil || to.ID == t.db.ID && strings.EqualFold(sent.TableName, t.Name) {
		return statements, err
	}
	name, err := newName("table", sent.TableName)
	return append(statements, &sql.Rename{Altered: t.altered(), To: to.relation(name)}), err
}
