package s3

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// rereadAfter is the life of credentials that state none.
	rereadAfter = time.Minute
	// renewBefore is the most by which credentials are renewed ahead of their end.
	renewBefore = 5 * time.Minute
	// renewAgainAfter is the pause after a renewal that failed.
	renewAgainAfter = time.Second
)

// keyring holds a store's credentials. It renews them in the background, and keeps
// the old ones for as long as they are valid if that fails. So a request waits
// for a source only when there are none to use, and can stop waiting.
type keyring struct {
	mu      sync.Mutex
	options *options
	rekeyed bool
	current credentials.Value
	// usable says that current is of these options, and that the store has not turned it down.
	usable bool
	// doubted says that the store has denied something, which other credentials might be allowed.
	doubted bool
	// served says that the library has current.
	served  bool
	renewAt time.Time
	lookUp  *lookUp
}

// lookUp is one search of the sources. Its err is set once done is closed.
type lookUp struct {
	done chan struct{}
	err  error
}

// ensure returns once there are credentials to sign a request with.
func (k *keyring) ensure(ctx context.Context) error {
	k.mu.Lock()
	ready := k.valid() && !k.doubted
	if k.lookUp == nil && (!ready || !time.Now().Before(k.renewAt)) {
		k.lookUp = &lookUp{done: make(chan struct{})}
		go k.renew(k.lookUp, k.options)
	}
	l := k.lookUp
	k.mu.Unlock()
	if ready {
		return nil
	}
	select {
	case <-l.done:
		if errors.Is(l.err, errSuperseded) {
			return k.ensure(ctx)
		}
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

var errSuperseded = errors.New("the settings have changed")

func (k *keyring) valid() bool {
	return k.usable && (k.current.Expiration.IsZero() || time.Now().Before(k.current.Expiration))
}

func (k *keyring) renew(l *lookUp, o *options) {
	v, err := o.findCredentials()
	k.mu.Lock()
	defer k.mu.Unlock()
	defer close(l.done)
	if k.lookUp != l {
		l.err = errSuperseded
		return
	}
	life := rereadAfter
	switch left := time.Until(v.Expiration); {
	case err != nil:
		life = renewAgainAfter
	case !v.Expiration.IsZero():
		life = left - min(left/2, renewBefore)
	}
	k.lookUp, k.doubted, k.renewAt = nil, false, time.Now().Add(life)
	if err == nil {
		k.current, k.usable, k.served = v, true, false
	} else if !k.valid() {
		l.err = err
	}
}

// replace has the next request use the credentials of other options.
func (k *keyring) replace(o *options) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.options, k.rekeyed, k.usable, k.lookUp = o, true, false, nil
}

// doubt has the next request look for other credentials first, and reports
// whether there could be any. If these are void, it will not fall back on them.
func (k *keyring) doubt(void bool) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	renewable := k.rekeyed || slices.ContainsFunc(k.options.sources, func(s source) bool { return s != fromKeys && s != anonymous })
	if renewable {
		k.doubted, k.usable = true, k.usable && !void
	}
	return renewable
}

// IsExpired and the next two make a keyring the library's provider. They never wait.
func (k *keyring) IsExpired() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return !k.served
}

func (k *keyring) Retrieve() (credentials.Value, error) { return k.RetrieveWithCredContext(nil) }

func (k *keyring) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.served = true
	return k.current, nil
}

func (k *keyring) value() credentials.Value {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.current
}

// mask hides the credentials in words that came from a server.
func (k *keyring) mask(text string) string {
	v := k.value()
	for _, secret := range []string{v.SessionToken, v.SecretAccessKey, v.AccessKeyID} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
