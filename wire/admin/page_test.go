package admin

import (
	"strings"
	"testing"
	"time"

	"acidgate/acid/maintain/compact"
	"acidgate/acid/meta"
	"acidgate/acid/state"
)

func expectInside(t *testing.T, columns []column) {
	t.Helper()
	for _, c := range columns {
		for _, b := range c.Blocks {
			if c.X < 0 || c.X+c.Width > 100 || b.Y < 0 || b.Y+b.Height > pictureHeight+0.01 {
				t.Errorf("outside the picture: %+v", c)
			}
		}
	}
}

func TestManyBucketsShowSkew(t *testing.T) {
	buckets := make([]state.Layers, 4000)
	for i := range buckets {
		buckets[i].Base = 1000
	}
	buckets[3333] = state.Layers{Base: 1 << 30, Delta: 1, Delete: 1}
	p := drawBuckets(buckets, 4096)
	if len(p.Columns) != 64 || p.Caption != "4,096 buckets, the largest of each 64" || p.Largest != 1<<30+2 {
		t.Fatalf("%d columns, %q, largest %d", len(p.Columns), p.Caption, p.Largest)
	}
	if hot := p.Columns[3333/64]; !strings.HasPrefix(hot.Title, "Bucket 3333\nbase 1.0 GB") || len(hot.Blocks) != 3 {
		t.Errorf("%+v", hot)
	}
	expectInside(t, p.Columns)
}

func TestLongTimeline(t *testing.T) {
	events := make([]mark, timelineSlots)
	for i := range events {
		events[i].Event = meta.Event{Version: state.Version(i + 1), RowsInserted: 1<<i - 1, RowsDeleted: int64(i)}
	}
	drawn := drawTimeline(events, make([]compact.Entry, 1000), time.Time{})
	if len(drawn.Columns) != timelineSlots || drawn.To != "version 48, 0 ms ago" || drawn.From != "44 commits over 0 ms" {
		t.Errorf("%d columns, %q, %q", len(drawn.Columns), drawn.From, drawn.To)
	}
	expectInside(t, drawn.Columns)
}

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{formatNumber(999), "999"}, {formatNumber(1234567), "1,234,567"}, {formatNumber(-123456), "-123,456"},
		{formatBytes(0), "0 B"}, {formatBytes(1000), "1.0 kB"}, {formatBytes(1536), "1.5 kB"}, {formatBytes(200 << 20), "200 MB"}, {formatBytes(1<<63 - 1), "8.0 EB"},
		{formatSpan(-time.Second), "0 ms"}, {formatSpan(61 * time.Second), "1 min 1 s"}, {formatSpan(49 * time.Hour), "2 d 1 h"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
