package harness

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
)

// Burst is how many small commits in a row get directories under write.buffer=auto.
const Burst = 64

// WithMetrics are the arguments of a server on which Buffered is called.
var WithMetrics = []string{"--http-listen", "127.0.0.1:0"}

var (
	announcedPage = regexp.MustCompile(`status page is at (http://\S+/)`)
	bufferMetrics = regexp.MustCompile(`(?m)write_buffer_(commits|flushes_total\{outcome="succeeded"\}) (\d+)$`)
)

// Buffered returns how many commits rest in the server's write buffers, and how
// many flushes it has made since it started.
func (s *Server) Buffered() (commits, flushes int) {
	s.tb.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	var page []string
	Eventually(s.tb, "the HTTP port", func() bool { page = announcedPage.FindStringSubmatch(s.Log()); return page != nil })
	response, err := client.Get(page[1] + "metrics")
	if err != nil {
		s.tb.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	found := bufferMetrics.FindAllStringSubmatch(string(body), -1)
	if err != nil || len(found) != 2 {
		s.tb.Fatalf("the metrics of the write buffer are %q: %v", found, err)
	}
	// Metrics come in the order of their names.
	commits, _ = strconv.Atoi(found[0][2])
	flushes, _ = strconv.Atoi(found[1][2])
	return commits, flushes
}

// HasBuffered reports whether the server has buffered a commit since it started.
func (s *Server) HasBuffered() bool {
	s.tb.Helper()
	commits, flushes := s.Buffered()
	return commits+flushes > 0
}
