package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"

	"github.com/xdg-go/scram"

	"acidgate/sql/sqlerr"
)

// These are PostgreSQL's, so a verifier from psql's \password looks like one of ours.
const (
	iterations = 4096
	saltBytes  = 16
)

var (
	verifierForm = regexp.MustCompile(`^SCRAM-SHA-256\$([1-9]\d{0,8}):([^$:]+)\$([^$:]+):([^$:]+)$`)
	md5Form      = regexp.MustCompile(`^md5[0-9a-f]{32}$`)
)

// NewVerifier returns what is stored for a password. Text that is already a
// verifier is kept as it is. An empty password, in either form, is none. No error repeats the password.
func NewVerifier(password string) (string, error) {
	switch c, ok := ParseVerifier(password); {
	case password == "", ok && Matches(c, ""):
		return "", nil
	case ok:
		return password, nil
	case md5Form.MatchString(password):
		return "", sqlerr.Unsupported("a password hashed with MD5").WithHint("Give the password itself, or its SCRAM-SHA-256 verifier.")
	}
	c, err := Derive(password)
	text := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", c.Iters, text([]byte(c.Salt)), text(c.StoredKey), text(c.ServerKey)), err
}

// Derive salts and hashes a password.
func Derive(password string) (scram.StoredCredentials, error) {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt)
	return derive(password, scram.KeyFactors{Salt: string(salt), Iters: iterations})
}

// maxIterations bounds the work of Matches. A role can store a verifier with any number.
const maxIterations = 1_000_000

// Matches reports whether the credentials were derived from the password.
func Matches(c scram.StoredCredentials, password string) bool {
	if c.Iters > maxIterations {
		return false
	}
	given, err := derive(password, c.KeyFactors)
	return err == nil && hmac.Equal(given.StoredKey, c.StoredKey)
}

func derive(password string, factors scram.KeyFactors) (c scram.StoredCredentials, err error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// Clients use a password as it is when SASLprep refuses it.
		client, err = scram.SHA256.NewClientUnprepped("", password, "")
	}
	if err == nil {
		c, err = client.GetStoredCredentialsWithError(factors)
	}
	if err != nil {
		return c, sqlerr.New(sqlerr.InvalidParameterValue, "the password cannot be used with SCRAM")
	}
	return c, nil
}

// ParseVerifier reads a verifier, and reports whether the text is one.
func ParseVerifier(text string) (c scram.StoredCredentials, ok bool) {
	match := verifierForm.FindStringSubmatch(text)
	if match == nil {
		return c, false
	}
	var parts [3][]byte
	for i := range parts {
		var err error
		if parts[i], err = base64.StdEncoding.DecodeString(match[i+2]); err != nil || i > 0 && len(parts[i]) != sha256.Size {
			return c, false
		}
	}
	c.Iters, _ = strconv.Atoi(match[1])
	c.Salt, c.StoredKey, c.ServerKey = string(parts[0]), parts[1], parts[2]
	return c, true
}

// Decoy returns credentials for a name that has none. No password matches them,
// and the salt is the same at each attempt, as a real one is.
func Decoy(seed, user string) scram.StoredCredentials {
	mac := hmac.New(sha256.New, []byte(seed))
	mac.Write([]byte(user))
	key := make([]byte, sha256.Size)
	_, _ = rand.Read(key)
	return scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(mac.Sum(nil)[:saltBytes]), Iters: iterations}, StoredKey: key, ServerKey: key,
	}
}
