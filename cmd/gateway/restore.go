package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"acidgate/acid"
	"acidgate/acid/maintain/backup"
	"acidgate/acid/secret"
)

func newRestoreCommand(getenv func(string) string) *cobra.Command {
	var in string
	var sources []source
	opts := backup.Options{Stores: acid.AllStores(), SecretKey: getenv(secret.Variable)}
	cmd := &cobra.Command{
		Use: "restore", Short: "Restore a data directory from a backup, while no server uses it", Args: cobra.NoArgs,
		Long: "Verify a backup, and make a data directory hold its version. What is newer is moved aside, never deleted.\n" +
			"Tables on S3 or HDFS take the server's settings and its secret key (" + secret.KeyFile + " or " + secret.Variable + ").",
		Example: "  gateway restore --data ./data --in nightly.tar",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if in == "" || opts.DataDir == "" {
				return errors.New("--data and --in are needed, as in --data ./data --in backup.tar")
			}
			s, err := loadSettings(sources, getenv)
			if err != nil {
				return err
			}
			archive, err := openArchive(in)
			if err != nil {
				return fmt.Errorf("--in: %w", err)
			}
			defer archive.Close()
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			opts.StoreSettings = s.stores
			opts.Say = func(format string, args ...any) { fmt.Fprintf(cmd.OutOrStdout(), format+"\n", args...) }
			if err := restrictFiles(opts.DataDir, s.umask); err != nil {
				opts.Say("Could not close the data directory to other accounts: %v", err)
			}
			m, err := backup.Restore(ctx, archive, opts)
			if err != nil {
				return fmt.Errorf("could not restore %s: %w", in, err)
			}
			opts.Say("Restored %s to version %d of %s: %d table(s).", opts.DataDir, m.Version, m.Started.Format(time.RFC3339), len(m.Tables))
			return nil
		},
	}
	flags := flagSet{cmd, getenv}
	flags.text(&opts.DataDir, "data", "", "the data `directory`, made if it is missing")
	flags.text(&in, "in", "", "the `file` that gateway backup wrote")
	flags.toggle(&opts.TakeOver, "take-over", "claim the tables' locations outside the data directory; the original server must never run again")
	flags.toggle(&opts.AllowMissing, "allow-missing", "go on if files that a backup without data names are missing or damaged")
	flags.settings(&sources)
	return cmd
}

func openArchive(name string) (*os.File, error) {
	if name == standardStream {
		return nil, errors.New("a restore reads the archive several times, so it cannot come from standard input; save it to a file")
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is not a regular file", name)
	}
	return os.Open(name)
}
