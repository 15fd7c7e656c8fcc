package s3

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7/pkg/signer"
)

var cannedACLs = []string{
	"private", "public-read", "public-read-write", "authenticated-read", "log-delivery-write", "bucket-owner-read", "bucket-owner-full-control", "aws-exec-read",
}

// parseACL takes Hadoop's spelling, BucketOwnerFullControl, or S3's own.
func parseACL(text string) (string, error) {
	plain := strings.NewReplacer("-", "", "_", "")
	for _, acl := range cannedACLs {
		if strings.EqualFold(plain.Replace(acl), plain.Replace(text)) {
			return acl, nil
		}
	}
	return "", errors.New("must be a canned ACL, such as Private or BucketOwnerFullControl")
}

// amender adds the headers that the settings ask for. The library has no way to
// put one on every kind of request, so the request is signed again.
type amender struct {
	next    http.RoundTripper
	options *options
	keys    *keyring
}

var signedRegion = regexp.MustCompile(`/([^/]+)/s3/aws4_request`)

func (a amender) RoundTrip(request *http.Request) (*http.Response, error) {
	if !a.options.requesterPays && a.options.acl == "" {
		return a.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	if a.options.requesterPays {
		request.Header.Set("X-Amz-Request-Payer", "requester")
	}
	query := request.URL.Query()
	if a.options.acl != "" && (request.Method == http.MethodPut && !query.Has("uploadId") || request.Method == http.MethodPost && query.Has("uploads")) {
		request.Header.Set("X-Amz-Acl", a.options.acl)
	}
	if region := signedRegion.FindStringSubmatch(request.Header.Get("Authorization")); region != nil {
		v := a.keys.value()
		request.Header.Del("X-Amz-Security-Token")
		request = signer.SignV4(*request, v.AccessKeyID, v.SecretAccessKey, v.SessionToken, region[1])
	}
	return a.next.RoundTrip(request)
}
