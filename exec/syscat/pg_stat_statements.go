package syscat

import (
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/planner/builtin"
	"acidgate/sql"
	"acidgate/sql/types"
)

// The gateway keeps no counts of plans, blocks, log records or compilation. They are 0, as they are in a PostgreSQL that tracks none.
const statementColumns = `userid oid, dbid oid, toplevel bool t, queryid int8, query text, plans int8 0, total_plan_time float8 0,
	min_plan_time float8 0, max_plan_time float8 0, mean_plan_time float8 0, stddev_plan_time float8 0, calls int8,
	total_exec_time float8, min_exec_time float8, max_exec_time float8, mean_exec_time float8, stddev_exec_time float8, rows int8,
	shared_blks_hit int8 0, shared_blks_read int8 0, shared_blks_dirtied int8 0, shared_blks_written int8 0, local_blks_hit int8 0,
	local_blks_read int8 0, local_blks_dirtied int8 0, local_blks_written int8 0, temp_blks_read int8 0, temp_blks_written int8 0,
	blk_read_time float8 0, blk_write_time float8 0, temp_blk_read_time float8 0, temp_blk_write_time float8 0, wal_records int8 0,
	wal_fpi int8 0, wal_bytes numeric 0, jit_functions int8 0, jit_generation_time float8 0, jit_inlining_count int8 0,
	jit_inlining_time float8 0, jit_optimization_count int8 0, jit_optimization_time float8 0, jit_emission_count int8 0,
	jit_emission_time float8 0`

func init() {
	systemView(pgCatalog, sql.StatementsExtension, statementColumns, func(o *Objects, add func(row)) { listStatements(o, true, add) })
	systemView(pgCatalog, "pg_stat_statements_info", "dealloc int8, stats_reset timestamptz", func(o *Objects, add func(row)) {
		reset, evictions := o.of.Executions.Since()
		add(row{"dealloc": num(evictions), "stats_reset": num(reset.UnixMicro())})
	})
	fields, constants := parseColumns(statementColumns)
	setOfRecords("pg_stat_statements(bool)", statementColumns, func(env *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
		var rows []types.Value
		listStatements(objectsOf(env), args[0].Bool(), func(r row) {
			values := make([]types.Value, len(fields))
			for i, f := range fields {
				var given bool
				if values[i], given = r[f.Name]; !given {
					values[i] = constants[i]
				}
			}
			rows = append(rows, types.NewList(values))
		})
		return types.NewList(rows), nil
	}).Volatile = true
	parameters := []string{"oid", "oid", "int8"}
	for n := range len(parameters) + 1 {
		scalar("pg_stat_statements_reset("+strings.Join(parameters[:n], ", ")+") void", resetStatements).MarkEffect()
	}
}

func listStatements(o *Objects, withText bool, add func(row)) {
	ms := func(d time.Duration) types.Value { return types.NewFloat(float64(d) / float64(time.Millisecond)) }
	for _, s := range o.of.Executions.All() {
		oid, _ := o.findCatalog(s.Catalog)
		visible := s.Role == o.env.Subject.Role().ID || o.env.Subject.ActsAs(catalog.ReadAllStats)
		add(row{
			"userid": num(s.Role), "dbid": num(oid), "queryid": ifFound(visible, num(s.ID)),
			"query": ifFound(withText, choose(visible, s.Text, "<insufficient privilege>")), "calls": num(s.Calls), "rows": num(s.Rows),
			"total_exec_time": ms(s.Total), "min_exec_time": ms(s.Min), "max_exec_time": ms(s.Max), "mean_exec_time": ms(s.Mean),
			"stddev_exec_time": ms(s.Deviation),
		})
	}
}

// resetStatements takes a role, a catalog and a statement's id. Each that is missing or 0 stands for any.
func resetStatements(o *Objects, args []types.Value) (types.Value, error) {
	if err := o.env.Subject.NeedAdministrator("reset pg_stat_statements"); err != nil {
		return types.Null, err
	}
	var wanted [3]int64
	for i, arg := range args {
		wanted[i] = arg.Int()
	}
	o.of.Executions.forget(func(key StatementKey) bool {
		oid, _ := o.findCatalog(key.Catalog)
		for i, has := range []int64{int64(key.Role), int64(oid), key.ID} {
			if wanted[i] != 0 && wanted[i] != has {
				return false
			}
		}
		return true
	}, wanted == [3]int64{})
	return str(""), nil
}
