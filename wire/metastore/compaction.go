package metastore

import (
	"cmp"
	"context"
	"strings"

	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/hms"
	"acidgate/acid/maintain/compact"
	"acidgate/sql/sqlerr"
)

var compactionTypes = map[api.CompactionType]compact.Type{api.CompactionType_MINOR: compact.Minor, api.CompactionType_MAJOR: compact.Major}

func init() {
	serve("compact", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreCompactArgs, _ *api.ThriftHiveMetastoreCompactResult) error {
		_, err := h.compact(ctx, a.Rqst)
		return err
	})
	serve("compact2", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreCompact2Args, r *api.ThriftHiveMetastoreCompact2Result) (err error) {
		r.Success, err = h.compact(ctx, a.Rqst)
		return err
	})
	serve("show_compact", (*handler).showCompactions)
}

func (h *handler) compact(ctx context.Context, req *api.CompactionRequest) (*api.CompactionResponse, error) {
	t, err := h.findTable(nil, req.Dbname, req.Tablename)
	switch {
	case err != nil:
		return nil, err
	case compactionTypes[req.Type] == "":
		return nil, invalid("a compaction is minor or major")
	case len(req.Properties) > 0:
		return nil, sqlerr.Unsupported("a compaction with properties of its own")
	}
	result, err := h.warehouse.Compactor().Compact(ctx, compact.Request{
		Table: t.Table, Partition: req.GetPartitionname(), Type: compactionTypes[req.Type], User: cmp.Or(label(req.GetRunas()), hms.Agent),
	})
	// A notice says that there was nothing to do, or that another is already doing it.
	reply := &api.CompactionResponse{State: string(compact.Refused), Accepted: len(result.Notices) == 0}
	for _, info := range h.warehouse.Compactor().Registry().List() {
		if len(result.IDs) > 0 && info.ID == result.IDs[0] {
			reply.ID, reply.State = int64(info.ID), string(info.State)
		}
	}
	return reply, err
}

func (h *handler) showCompactions(_ context.Context, _ *api.ThriftHiveMetastoreShowCompactArgs, r *api.ThriftHiveMetastoreShowCompactResult) error {
	reader := h.warehouse.Catalog()
	r.Success = &api.ShowCompactResponse{}
	for _, info := range h.warehouse.Compactor().Registry().List() {
		t := reader.TableByID(info.Table)
		if t == nil {
			continue
		}
		kind, _ := api.CompactionTypeFromString(strings.ToUpper(string(info.Type)))
		r.Success.Compacts = append(r.Success.Compacts, &api.ShowCompactResponseElement{
			ID: new(int64(info.ID)), Dbname: reader.DatabaseByID(t.Database).Name, Tablename: t.Name, Partitionname: optional(info.Partition),
			Type: kind, State: string(info.State), Workerid: optional(info.Worker), InitiatorId: optional(info.Initiator), HadoopJobId: "None",
			EnqueueTime: millis(info.Enqueued), Start: millis(info.Started), ErrorMessage: optional(info.Error),
		})
	}
	return nil
}
