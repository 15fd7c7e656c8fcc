package metastore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/hms"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
	"acidgate/sql"
)

// maxTransactions is how many one call may open or keep alive, as in Hive.
const maxTransactions = 1000

func init() {
	serve("get_config_value", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreGetConfigValueArgs, r *api.ThriftHiveMetastoreGetConfigValueResult) error {
		if r.Success = &a.DefaultValue; a.Name == "metastore.txn.timeout" || a.Name == "hive.txn.timeout" {
			r.Success = new(fmt.Sprintf("%dms", h.txns.Timeout().Milliseconds()))
		}
		return nil
	})
	// A client says who it is, which gives it no other rights.
	serve("set_ugi", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreSetUgiArgs, r *api.ThriftHiveMetastoreSetUgiResult) error {
		h.client.introduce(a.GroupNames)
		r.Success = append(a.GroupNames, a.UserName)
		return nil
	})
	serve("open_txns", (*handler).openTransactions)
	serve("commit_txn", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreCommitTxnArgs, _ *api.ThriftHiveMetastoreCommitTxnResult) error {
		return h.txns.Commit(ctx, txn.ID(a.Rqst.Txnid))
	})
	serve("abort_txn", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreAbortTxnArgs, _ *api.ThriftHiveMetastoreAbortTxnResult) error {
		return h.txns.Abort(txn.ID(a.Rqst.Txnid))
	})
	serve("heartbeat", (*handler).heartbeat)
	serve("heartbeat_txn_range", (*handler).heartbeatRange)
	serve("get_open_txns", (*handler).openList)
	serve("get_open_txns_info", (*handler).openInfo)
	serve("get_valid_write_ids", (*handler).validWriteIDs)
	serve("allocate_table_write_ids", (*handler).allocateWriteIDs)
	serve("add_dynamic_partitions", (*handler).addDynamicPartitions)
}

// label makes a client's name for itself fit for listings.
func label(text string) string {
	const maxBytes = 256
	return sql.ClipName(strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?"), maxBytes)
}

func (h *handler) openTransactions(_ context.Context, a *api.ThriftHiveMetastoreOpenTxnsArgs, r *api.ThriftHiveMetastoreOpenTxnsResult) error {
	if a.Rqst.NumTxns < 1 || a.Rqst.NumTxns > maxTransactions {
		return invalid("a call can open 1 to %d transactions", maxTransactions)
	}
	r.Success = &api.OpenTxnsResponse{}
	for range a.Rqst.NumTxns {
		id, err := h.txns.Open(label(a.Rqst.User), label(a.Rqst.Hostname), label(a.Rqst.AgentInfo))
		if err != nil {
			return err
		}
		r.Success.TxnIds = append(r.Success.TxnIds, int64(id))
	}
	return nil
}

func (h *handler) heartbeat(_ context.Context, a *api.ThriftHiveMetastoreHeartbeatArgs, _ *api.ThriftHiveMetastoreHeartbeatResult) (err error) {
	id := txn.ID(a.Ids.GetTxnid())
	if id <= 0 {
		if id, err = h.txns.Owner(hms.LockID(a.Ids.GetLockid())); err != nil {
			return err
		}
	}
	return h.txns.Heartbeat(id)
}

func (h *handler) heartbeatRange(_ context.Context, a *api.ThriftHiveMetastoreHeartbeatTxnRangeArgs, r *api.ThriftHiveMetastoreHeartbeatTxnRangeResult) error {
	first, last := a.Txns.Min, a.Txns.Max
	if first < 0 || last < first || last-first >= maxTransactions {
		return invalid("a range has 1 to %d transactions", maxTransactions)
	}
	r.Success = &api.HeartbeatTxnRangeResponse{}
	for i := range last - first + 1 {
		if err := h.txns.Heartbeat(txn.ID(first + i)); errors.Is(err, hms.ErrAborted) {
			r.Success.Aborted = append(r.Success.Aborted, first+i)
		} else if err != nil {
			r.Success.Nosuch = append(r.Success.Nosuch, first+i)
		}
	}
	return nil
}

// bits spells a java.util.BitSet with a bit for each item.
func bits[T any](items []T, set func(T) bool) []byte {
	packed := make([]byte, (len(items)+7)/8)
	for i, item := range items {
		if set(item) {
			packed[i/8] |= 1 << (i % 8)
		}
	}
	return packed
}

func hasAborted(info txn.Info) bool { return info.State == api.TxnState_ABORTED.String() }

func (h *handler) openList(_ context.Context, _ *api.ThriftHiveMetastoreGetOpenTxnsArgs, r *api.ThriftHiveMetastoreGetOpenTxnsResult) error {
	open := h.warehouse.Transactions()
	r.Success = &api.GetOpenTxnsResponse{
		TxnHighWaterMark: int64(h.txns.Watermark()), AbortedBits: bits(open, hasAborted),
		OpenTxns: each(open, func(info txn.Info) int64 { return int64(info.ID) }),
	}
	if i := slices.IndexFunc(open, func(info txn.Info) bool { return !hasAborted(info) }); i >= 0 {
		r.Success.MinOpenTxn = &r.Success.OpenTxns[i]
	}
	return nil
}

func (h *handler) openInfo(_ context.Context, _ *api.ThriftHiveMetastoreGetOpenTxnsInfoArgs, r *api.ThriftHiveMetastoreGetOpenTxnsInfoResult) error {
	open := each(h.warehouse.Transactions(), func(info txn.Info) *api.TxnInfo {
		state, _ := api.TxnStateFromString(info.State)
		return &api.TxnInfo{
			ID: int64(info.ID), State: state, User: info.User, Hostname: info.Host, AgentInfo: info.Agent,
			StartedTime: new(info.Started.UnixMilli()), LastHeartbeatTime: new(info.LastHeartbeat.UnixMilli()),
		}
	})
	r.Success = &api.GetOpenTxnsInfoResponse{TxnHighWaterMark: int64(h.txns.Watermark()), OpenTxns: open}
	return nil
}

// validWriteIDs gives the latest, whatever list of transactions comes with the
// call: the directories may hold a compaction of all that has committed.
func (h *handler) validWriteIDs(ctx context.Context, a *api.ThriftHiveMetastoreGetValidWriteIdsArgs, r *api.ThriftHiveMetastoreGetValidWriteIdsResult) error {
	r.Success = &api.GetValidWriteIdsResponse{}
	for _, name := range a.Rqst.FullTableNames {
		t, err := h.findFullName(name)
		if err != nil {
			return err
		}
		valid, err := h.txns.Snapshot(ctx, t.Table)
		if err != nil {
			return err
		}
		ids := slices.Sorted(slices.Values(slices.Concat(valid.Open, valid.Aborted)))
		list := &api.TableValidWriteIds{
			FullTableName: name, WriteIdHighWaterMark: int64(valid.HighWatermark),
			InvalidWriteIds: each(ids, func(w manifest.WriteID) int64 { return int64(w) }),
			AbortedBits:     bits(ids, func(w manifest.WriteID) bool { return !slices.Contains(valid.Open, w) }),
		}
		if len(valid.Open) > 0 {
			list.MinOpenWriteId = new(int64(valid.Open[0]))
		}
		r.Success.TblValidWriteIds = append(r.Success.TblValidWriteIds, list)
	}
	return nil
}

// findFullName finds "database.table", where either may have dots of its own.
func (h *handler) findFullName(name string) (t relation, err error) {
	err = invalid("%.200q is not the name of a database and a table", name)
	for i := range min(len(name), 4*sql.MaxNameBytes) {
		if name[i] == '.' && err != nil {
			t, err = h.findTable(nil, name[:i], name[i+1:])
		}
	}
	return t, err
}

func (h *handler) allocateWriteIDs(ctx context.Context, a *api.ThriftHiveMetastoreAllocateTableWriteIdsArgs, r *api.ThriftHiveMetastoreAllocateTableWriteIdsResult) error {
	t, err := h.findTable(nil, a.Rqst.DbName, a.Rqst.TableName)
	if err != nil {
		return err
	}
	if len(a.Rqst.TxnIds) != 1 {
		return invalid("only one transaction at a time can write table %q", t.Name)
	}
	id := a.Rqst.TxnIds[0]
	w, err := h.txns.WriteID(ctx, txn.ID(id), t.Table)
	r.Success = &api.AllocateTableWriteIdsResponse{TxnToWriteIds: []*api.TxnToWriteId{{TxnId: id, WriteId: int64(w)}}}
	return err
}

// addDynamicPartitions only finishes the write: its commit finds the partitions by their files.
func (h *handler) addDynamicPartitions(_ context.Context, a *api.ThriftHiveMetastoreAddDynamicPartitionsArgs, _ *api.ThriftHiveMetastoreAddDynamicPartitionsResult) error {
	// Trino's CREATE TABLE AS has no transaction, and makes the call all the same.
	if a.Rqst.Writeid <= 0 {
		return nil
	}
	t, err := h.findTable(nil, a.Rqst.Dbname, a.Rqst.Tablename)
	if err != nil {
		return err
	}
	if err := h.txns.Heartbeat(txn.ID(a.Rqst.Txnid)); err != nil {
		return err
	}
	return h.txns.Finish(t.Table, manifest.WriteID(a.Rqst.Writeid))
}
