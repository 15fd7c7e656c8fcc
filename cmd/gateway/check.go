package main

import (
	"cmp"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"acidgate/sql"
)

func newCheckCommand(getenv func(string) string) *cobra.Command {
	var url, table string
	cmd := &cobra.Command{
		Use: "check", Short: "Verify the tables' files on a running server", Args: cobra.NoArgs,
		Long: "Verify checksums, buckets and row ids, and that directories agree with the file list.\n" +
			"Each finding is a line. The exit status is 0 if there is none, and otherwise 1.",
		Example: "  gateway check --table shop.orders",
		RunE: func(cmd *cobra.Command, _ []string) error {
			statement, err := checkStatement(table)
			if err != nil {
				return err
			}
			config, err := clientConfig(url, getenv)
			if err != nil {
				return err
			}
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			out := cmd.OutOrStdout()
			config.RuntimeParams["application_name"], config.RuntimeParams["client_min_messages"] = "gateway check", "notice"
			config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { fmt.Fprintln(out, describe((*pgconn.PgError)(notice))) }
			liftTimeout(config)
			findings, err := callServer(ctx, config, statement)
			if err != nil {
				return err
			}
			for _, f := range findings {
				name, problem, message := cmp.Or(string(f[0]), string(f[1])), f[2], f[3]
				fmt.Fprintf(out, "%s: %s: %s\n", name, problem, message)
			}
			if len(findings) > 0 {
				return fmt.Errorf("found %d problem(s)", len(findings))
			}
			fmt.Fprintln(out, "Found no problem.")
			return nil
		},
	}
	flags := flagSet{cmd, getenv}
	flags.text(&url, "url", "", "the server's `address` (default "+localURL+")")
	flags.text(&table, "table", "", "the table, as `DB.T` (default all, in all catalogs)")
	return cmd
}

func checkStatement(table string) (string, error) {
	if table == "" {
		return "CHECK ALL TABLES", nil
	}
	name, err := sql.ParseTableName(table)
	if err != nil {
		return "", fmt.Errorf("--table: %w", err)
	}
	return "CHECK TABLE " + name.String(), nil
}
