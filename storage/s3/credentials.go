package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"acidgate/storage"
	"acidgate/storage/internal/setting"
)

// source is a place where credentials are looked for, as errors name it.
type source string

const (
	fromKeys        source = "the given keys"
	fromEnvironment source = "the environment"
	fromProfile     source = "the profile"
	fromRole        source = "the machine's role"
	anonymous       source = "anonymous"
)

// providers holds the sources by the class names of Hadoop and of both AWS
// SDKs, without their package and their ending.
var providers = map[string][]source{
	"simple":               {fromKeys},
	"temporary":            {fromKeys},
	"aliyun":               {fromKeys},
	"environment":          {fromEnvironment},
	"environmentvariable":  {fromEnvironment},
	"profile":              {fromProfile},
	"iaminstance":          {fromRole},
	"instanceprofile":      {fromRole},
	"container":            {fromRole},
	"webidentitytoken":     {fromRole},
	"webidentitytokenfile": {fromRole},
	"anonymous":            {anonymous},
	"default":              {fromEnvironment, fromProfile, fromRole},
}

func parseProviders(text string) (sources []source, _ error) {
	for class := range strings.SplitSeq(strings.ToLower(text), ",") {
		name := strings.TrimSpace(class[strings.LastIndex(class, ".")+1:])
		for _, ending := range []string{"chain", "credentialsprovider", "aws"} {
			name = strings.TrimSuffix(name, ending)
		}
		if providers[name] == nil {
			return nil, errors.New("must list environment, profile, default or anonymous, or Hadoop's classes for them")
		}
		sources = append(sources, providers[name]...)
	}
	return sources, nil
}

// completeCredentials refuses half a pair of keys, and no credentials at all.
func (o *options) completeCredentials(prefix string) error {
	switch keys := o.accessKey + o.secretKey + o.sessionToken; {
	case keys != "" && o.accessKey == "":
		return setting.Invalid(prefix+"access.key", errors.New("must be set together with the secret key"))
	case keys != "" && o.secretKey == "":
		return setting.Invalid(prefix+"secret.key", errors.New("must be set together with the access key"))
	case keys == "" && o.sources == nil:
		return fmt.Errorf("%w: there are no credentials for %s; set %[3]saccess.key and %[3]ssecret.key, or fs.s3a.aws.credentials.provider",
			storage.ErrInvalidSetting, &o.endpoint, prefix)
	case o.sources == nil:
		o.sources = []source{fromKeys}
	}
	return nil
}

// errNoRole is a failure of the service that hands out a role's credentials, which may pass.
var errNoRole = fmt.Errorf("%w: the service that holds the machine's role gave no credentials", storage.ErrUnavailable)

// findCredentials takes them from the first source that has some. Unlike the
// library's chain, it never falls back on unsigned requests.
func (o *options) findCredentials() (credentials.Value, error) {
	cause := storage.ErrDenied
	var tried []string
	for _, s := range o.sources {
		// A source's error is dropped, since it may quote a line of secrets.
		v, err := o.lookIn(s)
		if err == nil && (s == anonymous || v.AccessKeyID != "" && v.SecretAccessKey != "") {
			return v, nil
		}
		if tried = append(tried, string(s)); s == fromRole && err != nil {
			cause = errNoRole
		}
	}
	return credentials.Value{}, fmt.Errorf("%w: found no credentials in %s", cause, strings.Join(tried, " or "))
}

var stsProxy = http.ProxyFromEnvironment

func (o *options) lookIn(s source) (credentials.Value, error) {
	// Not the store's client: its certificates are not for these, and only STS is beyond the machine's own network.
	transport := &http.Transport{DisableKeepAlives: true}
	asker := &credentials.CredContext{Client: &http.Client{Timeout: o.connectTimeout, Transport: transport}}
	switch {
	case s == fromKeys:
		return credentials.Value{AccessKeyID: o.accessKey, SecretAccessKey: o.secretKey, SessionToken: o.sessionToken, SignerType: credentials.SignatureV4}, nil
	case s == fromEnvironment:
		return new(credentials.EnvAWS).RetrieveWithCredContext(asker)
	case s == fromProfile:
		return new(credentials.FileAWSCredentials).RetrieveWithCredContext(asker)
	case s == fromRole && os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		transport.Proxy = stsProxy
		return (&credentials.IAM{Endpoint: os.Getenv("AWS_ENDPOINT_URL_STS")}).RetrieveWithCredContext(asker)
	case s == fromRole && mayAskForRole():
		return new(credentials.IAM).RetrieveWithCredContext(asker)
	}
	return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
}

// mayAskForRole honours AWS_EC2_METADATA_DISABLED, which the library does not.
// The library asks EC2 only if none of these variables names another service.
func mayAskForRole() bool {
	return !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") ||
		cmp.Or(os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
}
