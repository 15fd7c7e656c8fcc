package metastore

import (
	"context"

	api "github.com/beltran/gohive/hive_metastore"
)

// Row counts are parameters of tables and partitions. Statistics of columns are
// not kept, since the gateway's own writes would outdate them: there are none to
// get, and those that Trino sends after each write are dropped. The generated
// structs demand a field that Hive 3's clients do not send.
func init() {
	serve("get_table_statistics_req", func(_ *handler, _ context.Context, _ *unread, r *api.ThriftHiveMetastoreGetTableStatisticsReqResult) error {
		r.Success = &api.TableStatsResult_{}
		return nil
	})
	serve("get_partitions_statistics_req", func(_ *handler, _ context.Context, _ *unread, r *api.ThriftHiveMetastoreGetPartitionsStatisticsReqResult) error {
		r.Success = &api.PartitionsStatsResult_{}
		return nil
	})
	serve("update_table_column_statistics", func(_ *handler, _ context.Context, _ *unread, r *api.ThriftHiveMetastoreUpdateTableColumnStatisticsResult) error {
		r.Success = new(true)
		return nil
	})
	serve("update_partition_column_statistics", func(_ *handler, _ context.Context, _ *unread, r *api.ThriftHiveMetastoreUpdatePartitionColumnStatisticsResult) error {
		r.Success = new(true)
		return nil
	})
}
