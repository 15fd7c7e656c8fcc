package s3

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"acidgate/storage/internal/setting"
)

// Group says which settings are inherited together.
type Group int

const (
	// Tuning settings, and keys that are not this package's, stand alone.
	Tuning Group = iota
	// Address settings say where the store is and how to reach it.
	Address
	// Credentials are meant for one address, and must not be sent to another.
	Credentials
)

// prefixes are in the order in which they are fallen back on.
var prefixes = []string{"fs.s3a.", "fs.obs.", "fs.oss."}

type option struct {
	group Group
	set   func(*options, string) error
}

// field makes the setter of one of the options.
func field[T any](of func(*options) *T, parse func(string) (T, error)) func(*options, string) error {
	return func(o *options, text string) (err error) {
		*of(o), err = parse(text)
		return err
	}
}

const endpointName, aclName = "endpoint", "acl.default"

// aliases are the names that Hadoop's OBS and OSS connectors, and older
// releases of S3A, have for our options.
var aliases = map[string]string{
	"accesskeyid":               "access.key",
	"accesskeysecret":           "secret.key",
	"securitytoken":             "session.token",
	"credentials.provider":      "aws.credentials.provider",
	"region":                    "endpoint.region",
	"connection.secure.enabled": "connection.ssl.enabled",
	"attempts.maximum":          "retry.limit",
	"multipart.upload.size":     "multipart.size",
	"list.page.size":            "paging.maximum",
}

// idle matches the names that tune Hadoop's own clients.
var idle = regexp.MustCompile(`^(accesspoint|analytics|assumed|audit|block|buffer|change|checksum|classloader|committer|create|cross|delegation|` +
	`directory|downgrade|encryption|etag|executor|experimental|fast|input|list|max|metadatastore|multiobjectdelete|multipart|optimized|` +
	`performance|prefetch|proxy|readahead|retry|s3guard|security|select|socket|threads|user|vectored)\.|^server-side-encryption|` +
	`^connection\.(maximum|ttl|keepalive|idle\.time|acquisition\.timeout|expect\.continue)$|^(ssl\.channel\.mode|signing-algorithm|bucket\.probe|endpoint\.fips)$`)

// refused matches the names that it would be unsafe to ignore, unless they are empty or false.
var refused = []struct {
	names  *regexp.Regexp
	reason string
}{
	{regexp.MustCompile(`^(encryption\.|server-side-encryption)`), "is not supported; set default encryption on the bucket"},
	{regexp.MustCompile(`^(assumed\.role\.(arn|policy)|delegation\.token\.binding)$`), "is not supported; give keys, or a provider that yields the role's"},
	{regexp.MustCompile(`^proxy\.host$`), "is not supported; set HTTPS_PROXY for the server"},
	{regexp.MustCompile(`^(accesspoint\.required|endpoint\.fips)$`), "is not supported; name the endpoint that must be used"},
}

var (
	implementation = regexp.MustCompile(`(?i)^fs\..+\.impl(\.disable\.cache)?$`)
	secretive      = regexp.MustCompile(`(?i)secret|token|password|acc?ess.?key|\.key$`)
)

// split returns a key's prefix and the option's usual name, or two empty strings.
func split(key string) (prefix, name string) {
	for _, prefix := range prefixes {
		if name, ok := strings.CutPrefix(strings.ToLower(key), prefix); ok {
			if usual, ok := aliases[name]; ok {
				return prefix, usual
			}
			return prefix, name
		}
	}
	return "", ""
}

// Owns reports whether a key is for Check to judge. Here and below, the case
// of a key does not matter.
func Owns(key string) bool {
	prefix, _ := split(key)
	return prefix != "" || implementation.MatchString(key)
}

// IsSecret reports whether a key's value must never be shown. It errs on the
// side of yes for any fs.* key, so that a misspelt one is masked too.
func IsSecret(key string) bool {
	return strings.HasPrefix(strings.ToLower(key), "fs.") && secretive.MatchString(key)
}

// GroupOf returns a key's group.
func GroupOf(key string) Group {
	_, name := split(key)
	return known[name].group
}

// NamesEndpoint reports whether a key is the endpoint, under any prefix.
func NamesEndpoint(key string) bool {
	_, name := split(key)
	return name == endpointName
}

// Check judges each key that this package owns, on its own. Whether the keys
// are complete is for Open to say, once they have been inherited.
func Check(properties map[string]string) (notices []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		prefix, name := split(key)
		value := strings.TrimSpace(properties[key])
		switch option, ok := known[name]; {
		case prefix == "" || implementation.MatchString(key):
		case name == aclName && value == "": // Hadoop's default
		case ok && value == "":
			err = errors.New("must not be empty")
		case ok:
			err = option.set(new(options), value)
		case refusal(name, value) != nil:
			err = refusal(name, value)
		case idle.MatchString(name):
			notices = append(notices, setting.Idle(key))
		default:
			err = errors.New("there is no such setting")
		}
		if err != nil {
			return nil, setting.Invalid(key, err)
		}
	}
	return notices, nil
}

func refusal(name, value string) error {
	for _, r := range refused {
		if r.names.MatchString(name) && value != "" && !strings.EqualFold(value, "false") {
			return errors.New(r.reason)
		}
	}
	return nil
}
