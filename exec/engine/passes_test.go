package engine

import (
	"slices"
	"strings"
	"testing"

	"acidgate/sql/types"
)

// Before a pass joins this list, read DuckDB's open reports on it, and run make soak.
const trustedPasses = `aggregate_reuse build_side_probe_side column_lifetime common_aggregate common_subexpressions
	cte_filter_pusher cte_inlining deliminator distinct_aggregate_rewrite duplicate_groups empty_result_pullup
	expression_rewriter extension filter_pullup filter_pushdown grouping_sets in_clause join_filter_pushdown join_order
	limit_pushdown materialized_cte projection_placement projection_pullup redundant_order_keys
	reorder_filter self_join_aggregate statistics_propagation top_n unnest_rewriter unused_columns`

func TestOnlyTrustedPassesRun(t *testing.T) {
	got, err := collect(t.Context(), newRun(t, open(t, Options{})), `SELECT name FROM duckdb_optimizers()
		WHERE NOT list_contains(string_split(current_setting('disabled_optimizers'), ','), name) ORDER BY name`, types.Of(types.Text))
	if want := strings.Fields(trustedPasses); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}
