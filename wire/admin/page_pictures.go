package admin

// The pictures are SVG. Across they are measured in percent, so that they fit
// any screen, and down in pixels.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"acidgate/acid/maintain/compact"
	"acidgate/acid/meta"
	"acidgate/acid/state"
)

const (
	pictureHeight = 56
	// timelineAxis is the line above which inserts stand, and below which deletes hang.
	timelineAxis  = 36
	timelineSlots = 48
	// maxTimelineEvents bounds what is read to fill them.
	maxTimelineEvents = 64 * timelineSlots
	maxPlanMarks      = 4
	maxBucketBars     = 64
	// minBucketSlots keeps a few bars from growing wide.
	minBucketSlots = 8
	// thinnest is the height of something that is tiny, but there.
	thinnest = 2
)

// column is one commit or bucket in a picture.
type column struct {
	Title string
	// X and Width are in percent.
	X, Width float64
	Blocks   []block
}

type block struct {
	Class     string
	Y, Height float64
}

func newColumn(place, slots int, title string) column {
	const fill = 0.76
	pitch := 100 / float64(slots)
	return column{Title: title, X: hundredths((float64(place) + (1-fill)/2) * pitch), Width: hundredths(fill * pitch)}
}

func hundredths(x float64) float64 { return math.Round(100*x) / 100 }

// scaled gives a part of the whole its share of the room.
func scaled(part, whole, room float64) float64 {
	if part <= 0 {
		return 0
	}
	return hundredths(max(thinnest, room*part/whole))
}

func (c *column) add(class string, y, height float64) {
	if height > 0 {
		c.Blocks = append(c.Blocks, block{class, hundredths(y), height})
	}
}

// timeline is a table's last commits, and then the compactions that it awaits.
type timeline struct {
	Columns []column
	// From and To caption the two ends.
	From, To string
	Failure  error
}

// mark is a commit, or the last of some compactions with no commit between them.
type mark struct {
	meta.Event
	compactions int
}

// lastMarks reads as many of a table's last events as fill a timeline. Each partition
// is compacted by itself, so one request can make any number of them.
func lastMarks(read func(n int) ([]meta.Event, error)) ([]mark, error) {
	for n := timelineSlots; ; n *= 4 {
		events, err := read(n)
		var marks []mark
		for _, e := range events {
			m := mark{Event: e}
			if e.Action == meta.CompactionAction {
				if last := len(marks) - 1; last >= 0 && marks[last].compactions > 0 {
					m.compactions, marks = marks[last].compactions, marks[:last]
				}
				m.compactions++
			}
			marks = append(marks, m)
		}
		if len(events) < n || len(marks) >= timelineSlots || n >= maxTimelineEvents {
			return marks, err
		}
	}
}

// drawTimeline scales rows by their logarithm, so that one load does not flatten every update.
func drawTimeline(events []mark, plans []compact.Entry, now time.Time) (t timeline) {
	plans = plans[:min(len(plans), maxPlanMarks)]
	events = events[max(0, len(events)+len(plans)-timelineSlots):]
	weight := func(rows int64) float64 { return math.Log1p(float64(rows)) }
	var most float64
	var commits int
	for _, e := range events {
		if commits += max(e.compactions, 1); e.compactions == 0 {
			most = max(most, weight(e.RowsInserted), weight(e.RowsDeleted))
		}
	}
	place := timelineSlots - len(events) - len(plans)
	for i, e := range events {
		c := newColumn(place+i, timelineSlots, fmt.Sprintf("Version %d, %s UTC\n", e.Version, e.Instant.UTC().Format(time.DateTime)))
		if e.compactions > 0 {
			if c.Title += strings.ToLower(e.Operation) + " compaction"; e.compactions > 1 {
				c.Title += fmt.Sprintf(", the last of %s in a row", formatNumber(e.compactions))
			}
			c.add("compaction", 0, pictureHeight)
		} else {
			c.Title += fmt.Sprintf("%s by %s\n%s inserted, %s deleted", e.Operation, e.User, formatCount(e.RowsInserted, "row"), formatNumber(e.RowsDeleted))
			up := scaled(weight(e.RowsInserted), most, timelineAxis)
			c.add("delta", timelineAxis-up, up)
			c.add("delete", timelineAxis+1, scaled(weight(e.RowsDeleted), most, pictureHeight-timelineAxis-1))
			if len(c.Blocks) == 0 {
				c.add("rowless", timelineAxis-thinnest, 2*thinnest)
			}
		}
		t.Columns = append(t.Columns, c)
	}
	for i, p := range plans {
		c := newColumn(place+len(events)+i, timelineSlots, fmt.Sprintf("Compaction %d, %s\n%s %s", p.ID, p.State, strings.ToLower(string(p.Type)), p.Partition))
		c.add("planned", 0.5, pictureHeight-1)
		t.Columns = append(t.Columns, c)
	}
	if n := len(events); n > 0 {
		t.To = fmt.Sprintf("version %d, %s ago", events[n-1].Version, formatSpan(now.Sub(events[n-1].Instant)))
		t.From = fmt.Sprintf("%s over %s", formatCount(commits, "commit"), formatSpan(events[n-1].Instant.Sub(events[0].Instant)))
		if commits == 1 {
			t.From = "1 commit"
		}
	}
	return t
}

// bucketPicture is the bytes in each bucket, over all partitions.
type bucketPicture struct {
	Columns []column
	Caption string
	Largest int64
}

// drawBuckets is given the table's number of buckets, or 0. Where there are too
// many to draw, a bar is the largest of several, so that skew still shows.
func drawBuckets(buckets []state.Layers, declared int) (p bucketPicture) {
	count := max(len(buckets), declared, 1)
	buckets = append(slices.Clone(buckets), make([]state.Layers, count-len(buckets))...)
	group := (count + maxBucketBars - 1) / maxBucketBars
	switch p.Caption = formatCount(count, "bucket"); {
	case declared == 0:
		p.Caption = "not bucketed"
	case group > 1:
		p.Caption += fmt.Sprintf(", the largest of each %d", group)
	}
	for _, b := range buckets {
		p.Largest = max(p.Largest, b.Bytes())
	}
	slots := max((count+group-1)/group, minBucketSlots)
	for first := 0; first < count && p.Largest > 0; first += group {
		n := first
		for i := first; i < min(first+group, count); i++ {
			if buckets[i].Bytes() > buckets[n].Bytes() {
				n = i
			}
		}
		b := buckets[n]
		c := newColumn(first/group, slots, fmt.Sprintf("Bucket %d\nbase %s\ndeltas %s\ndelete deltas %s", n, formatBytes(b.Base), formatBytes(b.Delta), formatBytes(b.Delete)))
		y := float64(pictureHeight)
		stack := func(class string, bytes int64) {
			height := scaled(float64(bytes), float64(p.Largest), pictureHeight-2*thinnest)
			y -= height
			c.add(class, y, height)
		}
		stack("base", b.Base)
		stack("delta", b.Delta)
		stack("delete", b.Delete)
		if len(c.Blocks) == 0 {
			c.add("rowless", pictureHeight-1, 1)
		}
		p.Columns = append(p.Columns, c)
	}
	return p
}
