package metastore

import (
	"cmp"
	"context"
	"path"
	"slices"

	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

func init() {
	serve("get_partition_names", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetPartitionNamesArgs, r *api.ThriftHiveMetastoreGetPartitionNamesResult) (err error) {
		_, r.Success, err = h.partitionNames(a.DbName, a.TblName, nil, a.MaxParts)
		return err
	})
	serve("get_partition_names_ps", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetPartitionNamesPsArgs, r *api.ThriftHiveMetastoreGetPartitionNamesPsResult) (err error) {
		_, r.Success, err = h.partitionNames(a.DbName, a.TblName, a.PartVals, a.MaxParts)
		return err
	})
	serve("get_partitions", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetPartitionsArgs, r *api.ThriftHiveMetastoreGetPartitionsResult) error {
		t, names, err := h.partitionNames(a.DbName, a.TblName, nil, a.MaxParts)
		if err == nil {
			r.Success = h.partitions(t, names...)
		}
		return err
	})
	serve("get_partitions_by_names", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetPartitionsByNamesArgs, r *api.ThriftHiveMetastoreGetPartitionsByNamesResult) error {
		t, err := h.findTable(nil, a.DbName, a.TblName)
		if err == nil {
			r.Success = h.partitions(t, a.Names...)
		}
		return err
	})
	serve("get_partition", (*handler).getPartition)
	serve("add_partition", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreAddPartitionArgs, r *api.ThriftHiveMetastoreAddPartitionResult) error {
		r.Success = a.NewPart_
		return h.addPartitions(ctx, a.NewPart_)
	})
	serve("add_partitions", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreAddPartitionsArgs, r *api.ThriftHiveMetastoreAddPartitionsResult) error {
		r.Success = new(int32(len(a.NewParts_)))
		return h.addPartitions(ctx, a.NewParts_...)
	})
	serve("alter_partition", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreAlterPartitionArgs, _ *api.ThriftHiveMetastoreAlterPartitionResult) error {
		return h.alterPartitions(ctx, nil, a.DbName, a.TblName, 0, a.NewPart_)
	})
	serve("alter_partitions_req", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreAlterPartitionsReqArgs, r *api.ThriftHiveMetastoreAlterPartitionsReqResult) error {
		r.Success = &api.AlterPartitionsResponse{}
		return h.alterPartitions(ctx, a.Req.CatName, a.Req.DbName, a.Req.TableName, a.Req.WriteId, a.Req.Partitions...)
	})
	serve("drop_partition", (*handler).dropPartition)
}

// partitionNames returns those whose leading values are as given. An empty one matches any.
func (h *handler) partitionNames(databaseName, tableName string, values []string, most int16) (relation, []string, error) {
	t, err := h.findTable(nil, databaseName, tableName)
	if err != nil {
		return t, nil, err
	}
	if len(values) > t.PartitionColumns {
		return t, nil, invalid("table %q has only %d partition columns", t.Name, t.PartitionColumns)
	}
	names := []string{}
	for name := range h.txns.Data(t.Table).Partitions.All() {
		if name != "" && slices.EqualFunc(values, hive.PartitionTexts(name)[:len(values)], func(wanted, text string) bool { return wanted == "" || wanted == text }) {
			names = append(names, name)
		}
	}
	return t, limited(names, int(most)), nil
}

// partitionLocation goes by the files, since another system may have spelled the directory its own way.
func (h *handler) partitionLocation(t relation, name string, p state.Partition) string {
	if len(p.Files) > 0 {
		if name = p.Files[0].Dir(); p.Files[0].Kind != manifest.Original {
			name = path.Dir(name)
		}
	}
	return h.txns.URI(t.Location) + "/" + name
}

// partitions returns those of the names that exist, or that the open write adds.
func (h *handler) partitions(t relation, names ...string) []*api.Partition {
	found, data := []*api.Partition{}, h.txns.Data(t.Table)
	buffered := data.Buffer.PartitionRows()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		p, exists := data.Partitions.Get(name)
		if name == "" || !exists && !h.txns.Adding(t.Table, name) {
			continue
		}
		out := api.NewPartition()
		out.Values, out.DbName, out.TableName, out.CatName = hive.PartitionTexts(name), t.db.asked, t.asked, &t.db.in.Name
		out.Sd, out.Parameters = descriptor(t.Table, h.partitionLocation(t, name, p)), map[string]string{}
		size := state.Size{Rows: buffered[name]}
		size.Add(p)
		addStatistics(out.Parameters, size)
		found = append(found, out)
	}
	return found
}

func (h *handler) getPartition(_ context.Context, a *api.ThriftHiveMetastoreGetPartitionArgs, r *api.ThriftHiveMetastoreGetPartitionResult) error {
	t, err := h.findTable(nil, a.DbName, a.TblName)
	if err != nil {
		return err
	}
	name, err := hive.PartitionOfTexts(t.Table, a.PartVals)
	if err != nil {
		return err
	}
	found := h.partitions(t, name)
	if len(found) == 0 {
		return sqlerr.New(sqlerr.UndefinedObject, "partition %q of table %q does not exist", name, t.Name)
	}
	r.Success = found[0]
	return nil
}

// placed returns the names of partitions, which must be where the table has them.
func (h *handler) placed(t relation, sent []*api.Partition) ([]string, error) {
	names, data := make([]string, len(sent)), h.txns.Data(t.Table)
	for i, p := range sent {
		name, err := hive.PartitionOfTexts(t.Table, p.Values)
		if err := cmp.Or(err, checkText(name), checkFormat(p.Sd)); err != nil {
			return nil, err
		}
		if own := h.partitionLocation(t, name, data.Partitions.At(name)); p.Sd.Location != "" && !sameLocation(p.Sd.Location, own) {
			return nil, invalid("partition %q of table %q must lie at %q", name, t.Name, own)
		}
		names[i] = name
	}
	return names, nil
}

func (h *handler) addPartitions(ctx context.Context, sent ...*api.Partition) error {
	if len(sent) == 0 {
		return nil
	}
	first := sent[0]
	if slices.ContainsFunc(sent, func(p *api.Partition) bool { return p.DbName != first.DbName || p.TableName != first.TableName }) {
		return invalid("the partitions of one call must be of one table")
	}
	t, err := h.findTable(first.CatName, first.DbName, first.TableName)
	if err != nil {
		return err
	}
	names, err := h.placed(t, sent)
	if err != nil {
		return err
	}
	return h.txns.AddPartitions(ctx, t.Table, names)
}

// alterPartitions changes nothing: a partition has only its table's definition,
// and statistics from the file list. The call says that a write is complete.
func (h *handler) alterPartitions(ctx context.Context, catalogField *string, databaseName, tableName string, write int64, sent ...*api.Partition) error {
	t, err := h.findTable(catalogField, databaseName, tableName)
	if err != nil {
		return err
	}
	names, err := h.placed(t, sent)
	switch {
	case err != nil:
		return err
	case len(h.partitions(t, names...)) < len(names):
		return sqlerr.New(sqlerr.UndefinedObject, "a partition of table %q does not exist", t.Name)
	case write > 0:
		return h.txns.Finish(t.Table, manifest.WriteID(write))
	}
	return h.txns.Touch(ctx, t.Table, names)
}

func (h *handler) dropPartition(ctx context.Context, a *api.ThriftHiveMetastoreDropPartitionArgs, r *api.ThriftHiveMetastoreDropPartitionResult) error {
	t, err := h.findTable(nil, a.DbName, a.TblName)
	if err != nil {
		return err
	}
	name, err := hive.PartitionOfTexts(t.Table, a.PartVals)
	if err != nil {
		return err
	}
	r.Success = new(true)
	return h.txns.DropPartition(ctx, t.Table, name, a.DeleteData || t.External)
}
