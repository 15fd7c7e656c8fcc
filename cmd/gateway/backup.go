package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"acidgate/acid/maintain/backup"
)

// standardStream is the name of standard input or output, where a flag takes a file.
const standardStream = "-"

type backupFlags struct {
	url, out, keep string
	withData       bool
}

func newBackupCommand(getenv func(string) string) *cobra.Command {
	var f backupFlags
	cmd := &cobra.Command{
		Use: "backup", Short: "Write one version of a running server to a file", Args: cobra.NoArgs,
		Long: "Write the metadata of a running server to a tar file, and keep the cleaner from the files that it names.\n" +
			"With --with-data the files are included. The secret key never is. It takes an administrator.",
		Example: "  gateway backup --out nightly.tar --with-data",
		RunE: func(cmd *cobra.Command, _ []string) error {
			statement, err := f.statement()
			if err != nil {
				return err
			}
			config, err := clientConfig(f.url, getenv)
			if err != nil {
				return err
			}
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			if f.out == standardStream {
				return streamBackup(ctx, config, statement, cmd.OutOrStdout(), cmd.ErrOrStderr())
			}
			return saveBackup(ctx, config, statement, f.out, cmd.OutOrStdout())
		},
	}
	flags := flagSet{cmd, getenv}
	flags.text(&f.url, "url", "", "the server's `address` (default "+localURL+")")
	flags.text(&f.out, "out", "", "the `file` to write, or - for standard output; a file that exists is replaced once the backup is complete")
	flags.toggle(&f.withData, "with-data", "include the tables' files")
	flags.text(&f.keep, "keep", "", "the `duration` for which the cleaner leaves the backup's files (default 24h, or 0 with --with-data)")
	return cmd
}

func (f backupFlags) statement() (string, error) {
	if f.out == "" {
		return "", errors.New("--out is needed, as in --out backup.tar")
	}
	statement := "BACKUP TO STDOUT"
	if f.withData {
		statement += " WITH DATA"
	}
	if f.keep == "" {
		return statement, nil
	}
	keep, err := time.ParseDuration(f.keep)
	if err != nil {
		keep, err = parseDuration(f.keep, 0)
	}
	if err != nil || keep < 0 {
		return "", fmt.Errorf("--keep: %q is not a duration such as 90m, 36h or 7d", f.keep)
	}
	return fmt.Sprintf("%s KEEP '%f seconds'", statement, keep.Seconds()), nil
}

// saveBackup gives the file its name only once it is durable, and has been read back.
func saveBackup(ctx context.Context, config *pgconn.Config, statement, name string, messages io.Writer) error {
	file, final, err := createBeside(name)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	taken := takenBackup{name: name}
	err = taken.fetch(ctx, config, statement, file)
	if err == nil {
		taken.manifest, err = backup.Verify(ctx, io.NewSectionReader(file, 0, taken.size))
	}
	if err == nil {
		err = install(file, final)
	}
	if err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	taken.report(messages)
	return nil
}

// streamBackup verifies the archive as it passes.
func streamBackup(ctx context.Context, config *pgconn.Config, statement string, out, messages io.Writer) error {
	if isTerminal(out) {
		return errors.New("--out: standard output is a terminal; redirect it, or name a file")
	}
	taken := takenBackup{name: "standard output"}
	from, to := io.Pipe()
	verified := make(chan error)
	go func() {
		var err error
		taken.manifest, err = backup.Verify(ctx, from)
		_ = from.CloseWithError(err)
		verified <- err
	}()
	err := taken.fetch(ctx, config, statement, io.MultiWriter(out, to))
	_ = to.Close()
	if err := cmp.Or(err, <-verified); err != nil {
		return fmt.Errorf("what was written is no backup: %w", err)
	}
	taken.report(messages)
	return nil
}

type takenBackup struct {
	name, notices string
	size          int64
	manifest      *backup.Manifest
}

// Write counts the archive's bytes.
func (b *takenBackup) Write(p []byte) (int, error) {
	b.size += int64(len(p))
	return len(p), nil
}

func (b *takenBackup) fetch(ctx context.Context, config *pgconn.Config, statement string, to io.Writer) error {
	config.RuntimeParams["application_name"], config.RuntimeParams["client_min_messages"] = "gateway backup", "notice"
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { b.notices += describe((*pgconn.PgError)(notice)) + "\n" }
	liftTimeout(config)
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.CopyTo(ctx, io.MultiWriter(to, b), statement)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return errors.New(describe(e))
	}
	return err
}

func (b *takenBackup) report(to io.Writer) {
	m, what := b.manifest, "metadata only"
	if m.WithData {
		what = "with data"
	}
	fmt.Fprintf(to, "Wrote backup %d to %s: version %d, %d table(s), %s, %.1f MB.\n%s",
		m.ID, b.name, m.Version, len(m.Tables), what, float64(b.size)/(1<<20), b.notices)
}

// createBeside makes a file of mode 0600 that can be renamed to the one that name leads to.
func createBeside(name string) (_ *os.File, final string, _ error) {
	final = name
	switch info, err := os.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, "", err
	case !info.Mode().IsRegular():
		return nil, "", fmt.Errorf("%q is not a regular file", name)
	default:
		if final, err = filepath.EvalSymlinks(name); err != nil {
			return nil, "", err
		}
	}
	file, err := os.CreateTemp(filepath.Dir(final), "."+filepath.Base(final)+".partial-")
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("could not create a file in %q: %w", filepath.Dir(final), e.Err)
	}
	return file, final, err
}

func install(file *os.File, name string) error {
	if err := file.Sync(); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), name); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
