// Package setting parses the values of storage settings as Hadoop writes them.
// An error never repeats the value, which may be a misplaced secret.
package setting

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"acidgate/storage"
)

// Invalid returns a storage.ErrInvalidSetting about a key.
func Invalid(key string, cause error) error {
	return fmt.Errorf("%w %q: %w", storage.ErrInvalidSetting, key, cause)
}

// Idle is the notice about a key that is accepted and ignored.
func Idle(key string) string { return fmt.Sprintf("storage setting %q has no effect", key) }

// Bool parses true or false.
func Bool(text string) (bool, error) {
	if text = strings.ToLower(text); text != "true" && text != "false" {
		return false, errors.New("must be true or false")
	}
	return text == "true", nil
}

// Int parses a whole number within bounds.
func Int(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("must be a whole number from %d to %d", least, most)
	}
	return n, nil
}

// Duration parses "2s", "500ms", or a bare number of milliseconds.
func Duration(text string) (time.Duration, error) {
	if strings.Trim(text, "0123456789") == "" {
		text += "ms"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > Forever {
		return 0, errors.New("must be a duration, such as 30s")
	}
	return d, nil
}

// Forever is a time that no wait reaches, and that can still be added to and doubled.
const Forever = 50 * 365 * 24 * time.Hour

// Timeout is Duration, with Forever for 0.
func Timeout(text string) (time.Duration, error) {
	d, err := Duration(text)
	return cmp.Or(d, Forever), err
}

// Size parses a number of bytes, with K, M or G for powers of 1024. The bounds
// are in mebibytes.
func Size(text string, least, most int64) (int64, error) {
	text, shift := strings.TrimSuffix(strings.ToUpper(text), "B"), 0
	for i, unit := range []string{"K", "M", "G"} {
		if number, ok := strings.CutSuffix(text, unit); ok {
			text, shift = number, 10*(i+1)
			break
		}
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > most<<20>>shift || n<<shift < least<<20 {
		return 0, fmt.Errorf("must be a size from %dM to %dM", least, most)
	}
	return n << shift, nil
}
