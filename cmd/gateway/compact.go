package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"acidgate/exec/compaction"
)

var compactModes = []string{"schedule", "execute", "scheduleAndExecute"}

type compactFlags struct {
	url, table, mode string
	options          []string
}

func newCompactCommand(getenv func(string) string) *cobra.Command {
	var f compactFlags
	cmd := &cobra.Command{
		Use: "compact", Short: "Schedule or execute a table's compaction on a running server", Args: cobra.NoArgs,
		Long: "Schedule or execute a table's compaction, by Hudi's rules, on a running server.\n" +
			"The exit status is 0 if that was done or there was nothing to do, and 1 if it failed.",
		Example: "  gateway compact --table shop.orders --mode scheduleAndExecute",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(); err != nil {
				return err
			}
			config, err := clientConfig(f.url, getenv)
			if err != nil {
				return err
			}
			return runCompaction(cmd.Context(), config, f, cmd.OutOrStdout())
		},
	}
	flags := flagSet{cmd, getenv}
	flags.text(&f.url, "url", "", "the server's `address` (default "+localURL+")")
	flags.text(&f.table, "table", "", "the table, as `DB.T`")
	flags.text(&f.mode, "mode", "", "the `step` to take: "+strings.Join(compactModes, ", "))
	flags.repeated("hoodie-conf", "a hoodie.* property for this run only, as `KEY=VALUE`", func(text string) { f.options = append(f.options, text) })
	return cmd
}

func (f compactFlags) check() error {
	switch {
	case f.table == "":
		return errors.New("--table is needed, as in --table shop.orders")
	case !slices.ContainsFunc(compactModes, func(mode string) bool { return strings.EqualFold(mode, f.mode) }):
		return fmt.Errorf("--mode must be one of %s", strings.Join(compactModes, ", "))
	case slices.ContainsFunc(f.options, func(option string) bool { return !strings.Contains(option, "=") || strings.Contains(option, ",") }):
		return errors.New("each --hoodie-conf takes one KEY=VALUE, without a comma")
	}
	return nil
}

// runCompaction prints what the server says, and then a line for each plan.
func runCompaction(ctx context.Context, config *pgconn.Config, f compactFlags, out io.Writer) error {
	ctx, stop := untilSignal(ctx)
	defer stop()

	bar := newProgress(out, f.table)
	config.RuntimeParams["application_name"] = "gateway compact"
	config.RuntimeParams["client_min_messages"] = "log"
	liftTimeout(config)
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		var plan, percent int64
		if _, err := fmt.Sscanf(notice.Message, compaction.ProgressFormat, &plan, &percent); err == nil {
			bar.show(percent)
			return
		}
		bar.clear()
		fmt.Fprintln(out, describe((*pgconn.PgError)(notice)))
	}
	plans, err := callServer(ctx, config, "CALL run_compaction($1, $2, $3)", f.mode, f.table, strings.Join(f.options, ","))
	if bar.clear(); err != nil {
		return err
	}
	for _, plan := range plans {
		instant, buckets, state := plan[0], plan[1], plan[2]
		fmt.Fprintf(out, "%s: the plan of %s, for %s bucket(s), is %s (%s)\n",
			f.table, instant, buckets, state, time.Since(bar.started).Round(time.Millisecond))
	}
	return nil
}
