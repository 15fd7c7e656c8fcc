package metastore

import (
	"context"
	"slices"
	"strings"
	"time"

	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

// The types of tables, and the classes that read and write ORC.
const (
	managedTable  = "MANAGED_TABLE"
	externalTable = "EXTERNAL_TABLE"
	virtualView   = "VIRTUAL_VIEW"

	orcInput  = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat"
	orcOutput = "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"
	orcSerde  = "org.apache.hadoop.hive.ql.io.orc.OrcSerde"
)

// A table that Spark makes with USING has the first among its parameters. Spark finds
// its files by the second, which is a parameter of its serde.
const (
	sparkProviderKey = "spark.sql.sources.provider"
	sparkPathKey     = "path"
)

func init() {
	serve("get_all_tables", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetAllTablesArgs, r *api.ThriftHiveMetastoreGetAllTablesResult) error {
		r.Success = h.tableNames(a.DbName, "")
		return nil
	})
	serve("get_tables", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetTablesArgs, r *api.ThriftHiveMetastoreGetTablesResult) error {
		r.Success = h.tableNames(a.DbName, a.Pattern)
		return nil
	})
	serve("get_tables_by_type", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetTablesByTypeArgs, r *api.ThriftHiveMetastoreGetTablesByTypeResult) error {
		r.Success = h.tableNames(a.DbName, a.Pattern, a.TableType)
		return nil
	})
	serve("get_table_names_by_filter", (*handler).tablesByParameter)
	serve("get_table_meta", (*handler).tableMeta)
	serve("get_table", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreGetTableArgs, r *api.ThriftHiveMetastoreGetTableResult) (err error) {
		// Spark and Presto make this older call.
		h.client.shows(unaware)
		r.Success, err = h.getTable(ctx, nil, a.Dbname, a.TblName)
		return err
	})
	serve("get_table_req", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreGetTableReqArgs, r *api.ThriftHiveMetastoreGetTableReqResult) error {
		h.client.shows(h.client.knowledgeIn(a.Req))
		t, err := h.getTable(ctx, a.Req.CatName, a.Req.DbName, a.Req.TblName)
		r.Success = &api.GetTableResult_{Table: t}
		return err
	})
	serve("get_fields", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetFieldsArgs, r *api.ThriftHiveMetastoreGetFieldsResult) error {
		t, err := h.findTable(nil, a.DbName, a.TableName)
		if err == nil {
			r.Success = each(t.DataColumns(), field)
		}
		return err
	})
	serve("get_schema", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetSchemaArgs, r *api.ThriftHiveMetastoreGetSchemaResult) error {
		t, err := h.findTable(nil, a.DbName, a.TableName)
		if err == nil {
			r.Success = each(t.Columns, field)
		}
		return err
	})
}

func tableType(t *catalog.Table) string {
	switch {
	case t.IsView():
		return virtualView
	case t.External:
		return externalTable
	}
	return managedTable
}

func ownsFiles(t *catalog.Table) bool { return t.IsTable() && !t.External }

// tables returns those of a database that match a pattern, and one of the types if any is given.
func tables(r catalog.Reader, db database, pattern string, kinds []string) []*catalog.Table {
	return slices.DeleteFunc(catalog.TablesAndViews(r, db.ID), func(t *catalog.Table) bool {
		return !matches(pattern, t.Name) || len(kinds) > 0 && !slices.Contains(kinds, tableType(t))
	})
}

func tableName(t *catalog.Table) string { return t.Name }

// tableNames has nothing for a database that does not exist, as in Hive.
func (h *handler) tableNames(databaseName, pattern string, kinds ...string) []string {
	r := h.warehouse.Catalog()
	db, err := findDatabase(r, nil, databaseName)
	if err != nil {
		return []string{}
	}
	return each(tables(r, db, pattern, kinds), tableName)
}

// tablesByParameter takes the one filter that Trino sends, which finds its own views.
func (h *handler) tablesByParameter(_ context.Context, a *api.ThriftHiveMetastoreGetTableNamesByFilterArgs, r *api.ThriftHiveMetastoreGetTableNamesByFilterResult) error {
	test, ok := strings.CutPrefix(a.Filter, "hive_filter_field_params__")
	words := strings.SplitN(test, " ", 3)
	if !ok || len(words) != 3 || words[1] != "=" && words[1] != "LIKE" || strings.Count(words[2], `"`) != 2 {
		return sqlerr.Unsupported("a filter other than one parameter's value")
	}
	reader := h.warehouse.Catalog()
	db, err := findDatabase(reader, nil, a.Dbname)
	if err != nil {
		return err
	}
	found := slices.DeleteFunc(tables(reader, db, "", nil), func(t *catalog.Table) bool { return `"`+tableParameters(t)[words[0]]+`"` != words[2] })
	r.Success = each(limited(found, int(a.MaxTables)), tableName)
	return nil
}

// limited cuts a list to a length, unless that is negative.
func limited[T any](items []T, most int) []T {
	if most < 0 {
		return items
	}
	return items[:min(len(items), most)]
}

func (h *handler) tableMeta(_ context.Context, a *api.ThriftHiveMetastoreGetTableMetaArgs, r *api.ThriftHiveMetastoreGetTableMetaResult) error {
	reader := h.warehouse.Catalog()
	found, err := databases(reader, a.DbPatterns)
	r.Success = []*api.TableMeta{}
	for _, db := range found {
		for _, t := range tables(reader, db, a.TblPatterns, a.TblTypes) {
			r.Success = append(r.Success, &api.TableMeta{DbName: db.asked, TableName: t.Name, TableType: tableType(t), Comments: &t.Comment, CatName: &db.in.Name})
		}
	}
	return err
}

func field(c catalog.Column) *api.FieldSchema {
	return &api.FieldSchema{Name: strings.ToLower(c.Name), Type: c.Type.HiveName(), Comment: c.Comment}
}

// descriptor leaves out SORTED BY, since a compacted bucket is not in that order.
func descriptor(t *catalog.Table, location string) *api.StorageDescriptor {
	sd := &api.StorageDescriptor{
		Cols: each(t.DataColumns(), field), Location: location, NumBuckets: -1, InputFormat: orcInput, OutputFormat: orcOutput,
		SerdeInfo: &api.SerDeInfo{Name: t.Name, SerializationLib: orcSerde},
	}
	if b := t.Bucketing; b != nil {
		sd.NumBuckets = int32(b.Count)
		sd.BucketCols = each(b.Columns, func(id catalog.ColumnID) string {
			return field(t.Columns[slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.ID == id })]).Name
		})
	}
	return sd
}

func tableParameters(t *catalog.Table) map[string]string {
	parameters := parametersOf(t.Properties)
	if t.Comment != "" {
		parameters["comment"] = t.Comment
	}
	if t.External {
		delete(parameters, "external")
		parameters["EXTERNAL"] = "TRUE"
	}
	return parameters
}

func (h *handler) getTable(ctx context.Context, catalogField *string, databaseName, name string) (*api.Table, error) {
	began := time.Now()
	t, err := h.findTable(catalogField, databaseName, name)
	if err != nil {
		return nil, err
	}
	if err := h.client.mayLookUp(t.Table); err != nil {
		return nil, err
	}
	location, err := h.txns.Describe(ctx, t.Table)
	if err != nil {
		return nil, err
	}
	h.client.noteLookUp(t.Table, began)
	out := api.NewTable()
	out.TableName, out.DbName, out.CatName, out.TableType = name, t.db.asked, &t.db.in.Name, tableType(t.Table)
	out.Owner, out.CreateTime = catalog.OwnerName(h.warehouse.Catalog(), t.ID), int32(t.Created.Unix())
	out.Sd, out.PartitionKeys, out.Parameters = descriptor(t.Table, location), each(t.PartitionKey(), field), tableParameters(t.Table)
	if t.IsView() {
		// With no expanded text, no client takes PostgreSQL's dialect for Hive's.
		out.ViewOriginalText = t.View.Query
		return out, nil
	}
	if t.Properties[sparkProviderKey] != "" {
		out.Sd.SerdeInfo.Parameters = map[string]string{sparkPathKey: location}
	}
	if t.PartitionColumns == 0 {
		var size state.Size
		data := h.txns.Data(t.Table)
		size.Add(data.Partitions.At(""))
		size.Rows += data.Buffer.Rows()
		if h.client.writesInPlace() {
			// Spark reports a write only by withdrawing the statistics, and takes a size of 0 for none.
			size.Bytes = max(size.Bytes, 1)
		}
		addStatistics(out.Parameters, size)
	}
	return out, nil
}
