package s3

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/s3utils"

	"acidgate/storage"
	"acidgate/storage/internal/setting"
)

// options are the settings of one store.
type options struct {
	endpoint  url.URL
	region    string
	pathStyle *bool
	tls       bool
	caFile    string

	accessKey, secretKey, sessionToken string
	sources                            []source

	connectTimeout, stallTimeout, requestTimeout, retryPause time.Duration
	retries, throttleRetries, pageSize                       int
	partSize, copySize                                       int64

	acl           string
	requesterPays bool
}

var defaults = options{
	tls:             true,
	connectTimeout:  3 * time.Second,
	stallTimeout:    10 * time.Second,
	requestTimeout:  2 * time.Minute,
	retryPause:      50 * time.Millisecond,
	retries:         7,
	throttleRetries: 40,
	pageSize:        1000,
	partSize:        8 << 20,
	copySize:        64 << 20,
}

// known holds the options by their name after the prefix.
var known = map[string]option{
	endpointName:             {Address, field(func(o *options) *url.URL { return &o.endpoint }, parseEndpoint)},
	"endpoint.region":        {Address, field(func(o *options) *string { return &o.region }, parseRegion)},
	"path.style.access":      {Address, field(func(o *options) **bool { return &o.pathStyle }, parseChoice)},
	"connection.ssl.enabled": {Address, field(func(o *options) *bool { return &o.tls }, setting.Bool)},
	"ssl.ca.file":            {Address, field(func(o *options) *string { return &o.caFile }, parseText)},

	"access.key":               {Credentials, field(func(o *options) *string { return &o.accessKey }, parseText)},
	"secret.key":               {Credentials, field(func(o *options) *string { return &o.secretKey }, parseText)},
	"session.token":            {Credentials, field(func(o *options) *string { return &o.sessionToken }, parseText)},
	"aws.credentials.provider": {Credentials, field(func(o *options) *[]source { return &o.sources }, parseProviders)},

	"connection.establish.timeout": {Tuning, field(func(o *options) *time.Duration { return &o.connectTimeout }, setting.Timeout)},
	"connection.timeout":           {Tuning, field(func(o *options) *time.Duration { return &o.stallTimeout }, setting.Timeout)},
	"connection.request.timeout":   {Tuning, field(func(o *options) *time.Duration { return &o.requestTimeout }, setting.Timeout)},
	"retry.interval":               {Tuning, field(func(o *options) *time.Duration { return &o.retryPause }, setting.Duration)},
	"retry.limit":                  {Tuning, field(func(o *options) *int { return &o.retries }, between(0, 100))},
	"retry.throttle.limit":         {Tuning, field(func(o *options) *int { return &o.throttleRetries }, between(0, 1000))},
	"paging.maximum":               {Tuning, field(func(o *options) *int { return &o.pageSize }, between(1, 5000))},
	"multipart.size":               {Tuning, field(func(o *options) *int64 { return &o.partSize }, partSizeUpTo(256))},
	"multipart.threshold":          {Tuning, field(func(o *options) *int64 { return &o.copySize }, partSizeUpTo(5<<10))},

	aclName:                  {Tuning, field(func(o *options) *string { return &o.acl }, parseACL)},
	"requester.pays.enabled": {Tuning, field(func(o *options) *bool { return &o.requesterPays }, setting.Bool)},
}

func between(least, most int) func(string) (int, error) {
	return func(text string) (int, error) { return setting.Int(text, least, most) }
}

// partSizeUpTo parses the size of a part. S3 takes none under 5 MiB but the last.
func partSizeUpTo(mebibytes int64) func(string) (int64, error) {
	return func(text string) (int64, error) { return setting.Size(text, 5, mebibytes) }
}

func parseChoice(text string) (*bool, error) {
	choice, err := setting.Bool(text)
	return &choice, err
}

func parseText(text string) (string, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return "", errors.New("must not hold a control character")
	}
	return text, nil
}

var regionName = regexp.MustCompile(`^[\w-]+$`)

func parseRegion(text string) (string, error) {
	if !regionName.MatchString(text) {
		return "", errors.New("must be the name of a region, such as eu-west-1")
	}
	return text, nil
}

// parseEndpoint leaves the scheme empty if the text has none.
func parseEndpoint(text string) (url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(strings.ToLower(text))
	if err == nil && u.Port() != "" {
		_, err = setting.Int(u.Port(), 1, 65535)
	}
	if err != nil || !slices.Contains([]string{"", "http", "https"}, u.Scheme) ||
		!s3utils.IsValidDomain(u.Hostname()) && !s3utils.IsValidIP(u.Hostname()) ||
		u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return url.URL{}, errors.New("must be [http[s]://]host[:port], with no bucket, path or login")
	}
	return url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(u.Host, ":")}, nil
}

// given is a setting as the user spelt it.
type given struct{ key, value string }

// layer holds settings by the option's name.
type layer map[string]given

func (l layer) has(g Group) bool {
	for name := range l {
		if known[name].group == g {
			return true
		}
	}
	return false
}

// fallBack adds what l lacks from another prefix. Credentials are taken whole
// or not at all, and a prefix that has both an endpoint and credentials lends
// neither half to another.
func (l layer) fallBack(other layer) {
	ours, theirs := l[endpointName].value, other[endpointName].value
	elsewhere := theirs != "" && ours != theirs && (ours != "" || l.has(Credentials) && other.has(Credentials))
	skip := map[Group]bool{Address: elsewhere, Credentials: elsewhere || l.has(Credentials)}
	for name, g := range other {
		if _, taken := l[name]; !taken && !skip[known[name].group] {
			l[name] = g
		}
	}
}

// resolve reads the options of a location. Keys that it does not know are left
// to Check, since a server's own configuration may hold many.
func resolve(location storage.Location, properties map[string]string) (*options, error) {
	layers := map[string]layer{}
	for _, prefix := range prefixes {
		layers[prefix] = layer{}
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		prefix, name := split(key)
		value := strings.TrimSpace(properties[key])
		if _, ok := known[name]; ok && value != "" {
			layers[prefix][name] = given{key, value}
		} else if err := refusal(name, value); err != nil {
			return nil, setting.Invalid(key, err)
		}
	}
	own, chosen := prefixOf(location), layer{}
	chosen.fallBack(layers[own])
	for _, prefix := range prefixes {
		chosen.fallBack(layers[prefix])
	}
	o := defaults
	for name, g := range chosen {
		if err := known[name].set(&o, g.value); err != nil {
			return nil, setting.Invalid(g.key, err)
		}
	}
	// Whoever bounds the tries, and says nothing of throttling, means all of them.
	if chosen["retry.limit"].key != "" && chosen["retry.throttle.limit"].key == "" {
		o.throttleRetries = o.retries
	}
	if o.endpoint.Host == "" {
		if own != prefixes[0] {
			return nil, setting.Invalid(own+endpointName, fmt.Errorf("must be set for an %s location", location.Scheme))
		}
		o.endpoint.Host = "s3.amazonaws.com"
	}
	o.inferAddress(location.Host)
	return &o, nil
}

func prefixOf(location storage.Location) string {
	if prefix := "fs." + location.Scheme + "."; slices.Contains(prefixes, prefix) {
		return prefix
	}
	return prefixes[0]
}

// regionInHost finds the region in the hosts of OBS, of OSS, and of the
// services that name theirs as Amazon does.
var regionInHost = regexp.MustCompile(`^(?:obs\.|s3\.|(?:s3\.)?oss-)([a-z]{2}-[a-z0-9-]+?)(?:-internal)?\.[^.]+\.`)

// inferAddress fills in the scheme, the region and the style of requests.
func (o *options) inferAddress(bucket string) {
	if o.endpoint.Scheme == "" {
		o.endpoint.Scheme = map[bool]string{true: "https", false: "http"}[o.tls]
	}
	host := o.endpoint.Hostname()
	o.region = cmp.Or(o.region, s3utils.GetRegionFromURL(o.endpoint))
	if m := regionInHost.FindStringSubmatch(host); m != nil {
		o.region = cmp.Or(o.region, m[1])
	} else if !s3utils.IsAmazonEndpoint(o.endpoint) { // which is asked where the bucket is
		o.region = cmp.Or(o.region, "us-east-1")
	}
	if net.ParseIP(host) != nil {
		o.pathStyle = new(true)
	} else if o.pathStyle == nil {
		// A wildcard certificate does not cover a bucket name with dots.
		o.pathStyle = new(o.endpoint.Port() != "" || host == "localhost" || strings.Contains(bucket, "."))
	}
}

// Endpoint returns the address that a location's requests go to, in one
// spelling. Buckets of one name at different addresses are different buckets.
func Endpoint(location storage.Location, properties map[string]string) (string, error) {
	o, err := resolve(location, properties)
	if err != nil {
		return "", err
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[o.endpoint.Scheme]
	return strings.TrimSuffix(o.endpoint.String(), usualPort), nil
}
