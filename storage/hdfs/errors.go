package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"acidgate/storage"
	"acidgate/storage/internal/retry"
)

const firstPause = 50 * time.Millisecond

// meanings holds what the name node's exceptions stand for, by their class.
var meanings = map[string]error{
	"FileNotFoundException":                          storage.ErrNotFound,
	"AccessControlException":                         storage.ErrDenied,
	"InvalidPathException":                           storage.ErrInvalidPath,
	"ParentNotDirectoryException":                    storage.ErrInvalidPath,
	"FSLimitException$PathComponentTooLongException": storage.ErrInvalidPath,
	"DSQuotaExceededException":                       storage.ErrDiskFull,
	"NSQuotaExceededException":                       storage.ErrDiskFull,
	"SafeModeException":                              storage.ErrUnavailable,
	"RetriableException":                             storage.ErrUnavailable,
	"NotReplicatedYetException":                      storage.ErrUnavailable,
	// As when too few data nodes are alive.
	"IOException": storage.ErrUnavailable,
}

var (
	errChanged = errors.New("it was replaced while in use")
	errInDoubt = fmt.Errorf("%w: the name node's answer was lost, and the file that is there may be from that try", storage.ErrUnavailable)
)

// checkReplicated refuses a file that is erasure-coded. The library would take
// the stripes of its blocks for replicas.
func checkReplicated(info fs.FileInfo) error {
	policy := info.Sys().(*hdfs.FileStatus).GetEcPolicy()
	if policy == nil {
		return nil
	}
	return fmt.Errorf("%w: it is erasure-coded (%s); use a directory with replication, as \"hdfs ec -setPolicy -replicate -path DIR\" gives to new files",
		storage.ErrUnsupported, cmp.Or(policy.GetName(), fmt.Sprint("policy ", policy.GetId())))
}

// unreachable is a failure to connect to any name node.
type unreachable struct{ error }

// exception returns the class and the first line of what the name node threw.
func exception(err error) (class, message string) {
	var thrown hdfs.Error
	if !errors.As(err, &thrown) {
		return "", ""
	}
	message, _, _ = strings.Cut(thrown.Message(), "\n")
	return thrown.Exception()[strings.LastIndex(thrown.Exception(), ".")+1:], message
}

// refusal reports whether an error is an answer that another try would repeat.
func refusal(err error) bool {
	if class, _ := exception(err); class != "" {
		return !errors.Is(meanings[class], storage.ErrUnavailable)
	}
	return slices.ContainsFunc([]error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, storage.ErrUnsupported, errChanged, errInDoubt},
		func(cause error) bool { return errors.Is(err, cause) })
}

func (s *store) patience(err error) (tries int, window time.Duration) {
	switch {
	case refusal(err) || errors.Is(err, errNotHDFS):
		return 0, 0
	case errors.As(err, new(unreachable)):
		return s.retries, min(connectTimeout, s.timeout)
	}
	return s.retries, s.timeout
}

// repeat tries a call until it succeeds or is not worth another try.
func (s *store) repeat(ctx context.Context, call func() error) error {
	return retry.Policy{Pause: firstPause, Patience: s.patience}.Do(ctx, call)
}

// do is repeat with a session for each try.
func (s *store) do(ctx context.Context, call func(*session) error) error {
	return s.repeat(ctx, func() error {
		c, err := s.acquire(ctx)
		if err == nil {
			err = call(c)
			c.release(err)
		}
		return err
	})
}

// failure names the file and the cause of an error. It returns nil for nil.
func (s *store) failure(ctx context.Context, action, name string, err error) error {
	if err == nil {
		return nil
	}
	return storage.Failure(action, s.URI(name), retry.Outcome(ctx, s.explain(err)))
}

func (s *store) explain(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	switch class, message := exception(err); {
	case meanings[class] != nil:
		return fmt.Errorf("%w: %s", meanings[class], message)
	case class != "":
		return fmt.Errorf("%s answered %s: %s", s.nameNodes, class, message)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: HDFS does not allow user %q to do that; check hadoop.user.name", storage.ErrDenied, s.user)
	case refusal(err):
		return err
	case errors.As(err, new(unreachable)):
		return fmt.Errorf("%w: cannot connect to %s: %s", storage.ErrUnavailable, s.nameNodes, err.Error())
	}
	// Only the words are kept: an io.EOF must not pass for the end of the file.
	return fmt.Errorf("%w: %s: %s", storage.ErrUnavailable, s.nameNodes, err.Error())
}
