// Gateway serves Hive ACID tables to PostgreSQL clients. See docs/server.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"acidgate/sql/sqlerr"
	"acidgate/wire/loader"
)

// version is set by the linker in a release.
var version string

func main() {
	if err := newRootCommand(os.Getenv).Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "gateway:", err)
		if hint := sqlerr.From(err).Hint; hint != "" {
			fmt.Fprintln(os.Stderr, " ", hint)
		}
		if errors.Is(err, loader.ErrOutcomeUnknown) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

func newRootCommand(getenv func(string) string) *cobra.Command {
	root := newServeCommand(getenv)
	root.Use, root.Short = "gateway", "A SQL gateway that speaks the PostgreSQL protocol over Hive ACID tables"
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(newBackupCommand(getenv), newRestoreCommand(getenv), newCheckCommand(getenv))
	root.AddCommand(newServeCommand(getenv), newCompactCommand(getenv), newLoadCommand(getenv), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "acidgate %s (%s %s/%s)\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	})
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
