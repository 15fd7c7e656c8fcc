package engine

// disabledPasses are the passes of DuckDB's optimizer that do not run. A test
// lists those that do, so that a new version's passes are judged before they are used.
var disabledPasses = []string{
	// These give wrong rows or values. The numbers are reports in github.com/duckdb/duckdb.
	"join_elimination",            // drops a LEFT JOIN under a LIMIT under a DISTINCT; 25213
	"window_self_join",            // 21592, 24302, 24629
	"top_n_window_elimination",    // 23588, 23675, 24363
	"outer_join_simplification",   // 24540, 24542, 24623
	"common_subplan",              // 24624, 25819
	"partial_aggregate_pushdown",  // 24626
	"compressed_materialization",  // ends the process; 25886
	"aggregate_function_rewriter", // takes a constant out of a sum, and so misses an overflow; 24627

	// These work only on DuckDB's own tables and file readers, so here they cost time for nothing.
	"late_materialization", "partitioned_execution", "regex_range", "remote_pushdown", "row_group_pruner",
	"sampling_pushdown", "scalar_fn_pushdown", "type_pushdown", "window_rewriter",
}
