package admin

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"sync"
	"time"

	"acidgate/acid"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/meta"
	"acidgate/acid/state"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageJS string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"css":    func() template.CSS { return template.CSS(pageCSS) },
		"script": func() template.JS { return template.JS(pageJS) },
		"size":   formatBytes, "span": formatSpan, "time": formatTime,
		"number": formatNumber[int], "number64": formatNumber[int64], "count": formatCount[int], "count64": formatCount[int64],
	}).Parse(pageHTML))
})

// contentPolicy allows the page's own style and script, and its requests for itself.
var contentPolicy = "default-src 'none'; style-src " + hashSource(pageCSS) + "; script-src " + hashSource(pageJS) +
	"; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// page is all that the status page shows.
type page struct {
	Version string
	Now     time.Time
	Up      time.Duration
	// Failure is why the warehouse takes no writes, or nil.
	Failure error

	Stats      acid.Stats
	Total      state.Shape
	TableCount int
	Activity   activity
	Slowest    slowest
	Queue      queue
	Tables     tableList
}

// HitRate is empty before the first look-up.
func (p *page) HitRate() string {
	c := p.Stats.Cache
	if c.Hits+c.Misses == 0 {
		return ""
	}
	return formatNumber(100*c.Hits/(c.Hits+c.Misses)) + "%"
}

// excerpt is the start of a list that may be long.
type excerpt[T any] struct {
	Rows []T
	// More counts those that are left out.
	More int
}

func firstOf[T any](all []T, most int) excerpt[T] {
	n := min(len(all), most)
	return excerpt[T]{all[:n], len(all) - n}
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	if shouldUpgrade(r) {
		http.Redirect(w, r, "https://"+r.Host+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		return
	}
	p := &page{Version: s.options.Version, Up: time.Since(s.started)}
	err := s.admit(r, auth.Subject.IsAdministrator)
	if err == nil {
		err = s.with(func(current *subject) error {
			p.gather(current, parseTableQuery(r.URL.Query()))
			return nil
		})
	}
	var body bytes.Buffer
	if err == nil {
		err = pageTemplate().Execute(&body, p)
	}
	if err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	_, _ = body.WriteTo(w)
}

func (p *page) gather(current *subject, query tableQuery) {
	w := current.warehouse
	census, entries := w.Census(), w.Compactor().Registry().Queue()
	p.Now, p.Failure, p.Stats, p.Total, p.TableCount = time.Now().UTC(), w.Err(), w.Stats(), sumShapes(census), len(census)
	p.Activity = describeActivity(current.gateway.Backends(), w.Transactions(), w.Locks(), w.Catalog(), p.Now)
	p.Slowest = describeSlowest(current.gateway.Statements(), w.Catalog(), p.Now)
	p.Queue = describeQueue(entries, w.Catalog(), p.Now)
	p.Tables = listTables(census, query, func(t acid.TableShape) timeline {
		marks, err := lastMarks(func(n int) ([]meta.Event, error) { return w.LastEvents(t.Table, n) })
		if err != nil {
			return timeline{Failure: err}
		}
		var plans []compact.Entry
		for _, e := range entries {
			if e.Table == t.Table.ID && (e.State == compact.Initiated || e.State == compact.Working) {
				plans = append(plans, e)
			}
		}
		return drawTimeline(marks, plans, p.Now)
	})
}
