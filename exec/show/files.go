package show

import (
	"context"

	"acidgate/acid/table/hive"
	"acidgate/exec/ddl"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/types"
)

func (l *lister) partitions(ctx context.Context, s *sql.ShowPartitions) error {
	t, err := define.FindStored(l.Planner, s.Table)
	if err != nil {
		return err
	}
	if t.PartitionColumns == 0 {
		return define.NotPartitioned(t)
	}
	names, err := ddl.ListPartitions(ctx, l.Statement, l.Planner, t, s.Partition)
	if err != nil {
		return err
	}
	return l.addMatching(names, nil)
}

// files lists committed files: a transaction writes its own when it commits.
func (l *lister) files(_ context.Context, s *sql.ShowFiles) error {
	t, err := define.FindStored(l.Planner, s.Table)
	if err != nil {
		return err
	}
	spec, err := define.PartitionFilter(l.Planner, t, s.Partition)
	if err != nil {
		return err
	}
	files, err := l.System.Warehouse.AllFiles(t)
	if err != nil {
		return err
	}
	for _, f := range files {
		key, err := hive.ParsePartition(t, f.Partition)
		if err != nil {
			return err
		}
		if !spec.Matches(t, key) {
			continue
		}
		state := "current"
		if f.Obsolete {
			state = "obsolete"
		}
		l.rows = append(l.rows, []types.Value{
			textOrNull(f.Partition), types.NewInt(int64(f.Bucket)), types.NewString(string(f.Kind)),
			types.NewString(f.Path), types.NewInt(f.Rows), types.NewInt(f.Size), types.NewString(state),
		})
	}
	return nil
}
