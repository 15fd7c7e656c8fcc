package s3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"acidgate/storage"
	"acidgate/storage/internal/retry"
)

// meanings words the errors of S3 by their code. The verb stands for the
// endpoint, and the second for the bucket.
var meanings = map[string]struct {
	cause error
	words string
}{
	"InvalidAccessKeyId":    {storage.ErrDenied, "%[1]s does not know the access key"},
	"SignatureDoesNotMatch": {storage.ErrDenied, "%[1]s says that the secret key is wrong"},
	"InvalidToken":          {storage.ErrDenied, "%[1]s says that the session token is wrong"},
	"InvalidTokenId":        {storage.ErrDenied, "%[1]s says that the session token is wrong"},
	"ExpiredToken":          {storage.ErrDenied, "%[1]s says that the session token has expired"},
	"RequestTimeTooSkewed":  {storage.ErrDenied, "the clock of %[1]s is too far from this machine's"},
	"AccessDenied":          {storage.ErrDenied, "%[1]s does not allow these credentials to do that in bucket %[2]q"},
	"NoSuchBucket":          {storage.ErrNoBucket, "%[1]s has no bucket %[2]q"},
	"XMinioStorageFull":     {storage.ErrDiskFull, "%[1]s is full"},
	"QuotaExceeded":         {storage.ErrDiskFull, "bucket %[2]q at %[1]s is over its quota"},
}

var (
	// passingCodes may come with any status, even in the body of a 200.
	passingCodes = []string{"InternalError", "SlowDown", "RequestTimeout", "OperationAborted", "ConditionalRequestConflict", "IncompleteBody", "BadDigest"}
	regionCodes  = []string{"AuthorizationHeaderMalformed", "InvalidRegion", "PermanentRedirect"}

	errChanged = errors.New("it was replaced while in use")
	errNoRange = errors.New("the server did not send the range that was asked for")
)

// answer returns what the server said, which is empty for any other error.
func answer(err error) (response minio.ErrorResponse) {
	errors.As(err, &response)
	return response
}

func busy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= 500 && status != http.StatusNotImplemented && status != http.StatusInsufficientStorage
}

func missing(err error) bool { return answer(err).Code == "NoSuchKey" }

func denied(err error) bool { return errors.Is(meanings[answer(err).Code].cause, storage.ErrDenied) }

// mayHaveRaced reports whether a write got the answer that MinIO also gives when a
// delete has removed the empty directory on its disk that the object was to go into.
func mayHaveRaced(err error) bool {
	a := answer(err)
	return a.Code == "AccessDenied" && strings.HasPrefix(a.Server, "MinIO")
}

// unsent reports whether a request failed before a connection was made.
func unsent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// plainText reports whether TLS was spoken to a server that does not speak it.
func plainText(err error) bool {
	return errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(tls.RecordHeaderError))
}

// decided reports whether an error is this package's own verdict.
func decided(err error) bool {
	return slices.ContainsFunc([]error{storage.ErrExists, storage.ErrDenied, storage.ErrInvalidPath, errChanged, errNoRange, errNoRole},
		func(verdict error) bool { return errors.Is(err, verdict) })
}

// throttled reports whether the store asks for patience.
func throttled(err error) bool {
	a := answer(err)
	return a.Code == "SlowDown" || a.StatusCode == http.StatusServiceUnavailable || a.StatusCode == http.StatusTooManyRequests
}

// patience is the retry.Policy's: a server that asks for it gets the most, a wrong
// address less than a server that is there, and a refusal none.
func (s *store) patience(err error) (tries int, window time.Duration) {
	switch a, o := answer(err), s.options; {
	case throttled(err):
		return o.throttleRetries, max(o.requestTimeout, o.stallTimeout)
	case errors.Is(err, errNoRole):
		return o.throttleRetries, o.stallTimeout
	case busy(a.StatusCode) || slices.Contains(passingCodes, a.Code):
		return o.retries, o.stallTimeout
	case a.Code != "" || decided(err) || errors.Is(err, errNotS3) || plainText(err) || errors.As(err, new(*tls.CertificateVerificationError)):
		return 0, 0
	case unsent(err):
		return o.retries, min(o.connectTimeout, o.stallTimeout)
	}
	return s.options.retries, s.options.stallTimeout
}

// do tries a request until it succeeds or is not worth another try. If the
// credentials are refused and may have been replaced, it looks them up again.
func (s *store) do(ctx context.Context, request func() error) error {
	policy := retry.Policy{Pause: s.options.retryPause, Patience: s.patience}
	signed := func() error {
		if err := s.keys.ensure(ctx); err != nil {
			return err
		}
		return request()
	}
	err := policy.Do(ctx, signed)
	if denied(err) && s.keys.doubt(answer(err).Code != "AccessDenied") {
		err = policy.Do(ctx, signed)
	}
	return err
}

// failure names the file and the cause of an error. It returns nil for nil.
func (s *store) failure(ctx context.Context, action, name string, err error) error {
	if err == nil {
		return nil
	}
	if !decided(err) {
		err = s.explain(err)
	}
	return storage.Failure(action, s.URI(name), retry.Outcome(ctx, err))
}

// explain keeps nothing of the library's error but masked words.
func (s *store) explain(err error) error {
	a, endpoint := answer(err), s.options.endpoint.String()
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	words := s.keys.mask(err.Error())
	if strings.Contains(a.Code, " ") { // a status line, with any page for a message
		words = "HTTP " + s.keys.mask(a.Code)
	} else if a.Code != "" {
		words = s.keys.mask(a.Code) + ": " + words
	}
	switch meaning, ok := meanings[a.Code]; {
	case ok:
		return fmt.Errorf("%w: %s", meaning.cause, fmt.Sprintf(meaning.words, endpoint, s.bucket))
	case missing(err):
		return storage.ErrNotFound
	case slices.Contains(regionCodes, a.Code):
		return fmt.Errorf("%w: check fs.s3a.endpoint.region, since %s answered %s", storage.ErrInvalidSetting, endpoint, words)
	case errors.Is(err, errNotS3):
		return fmt.Errorf("%w: %s %s; check the endpoint's scheme and port", storage.ErrUnavailable, endpoint, words)
	case plainText(err):
		return fmt.Errorf("%w: %s does not speak TLS; begin the endpoint with http://", storage.ErrUnavailable, endpoint)
	case unsent(err):
		return fmt.Errorf("%w: cannot connect to %s: %s", storage.ErrUnavailable, endpoint, words)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w: %s did not answer in time", storage.ErrUnavailable, endpoint)
	case a.Code != "" && !busy(a.StatusCode) && !slices.Contains(passingCodes, a.Code):
		return fmt.Errorf("%s answered %s", endpoint, words)
	}
	return fmt.Errorf("%w: %s: %s", storage.ErrUnavailable, endpoint, words)
}
