package datetime

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestRememberedOffsetsAreGos(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"America/New_York", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Apia", "Asia/Kolkata"} {
		zone := namedZone(name)
		for range 3000 {
			// Half of the instants lie around a change of the clocks, or the end of a year.
			at := time.Unix(r.Int64N(1<<33)-3e9, 0).In(zone)
			if _, end := at.ZoneBounds(); !end.IsZero() && r.IntN(2) == 0 {
				at = end
			}
			for _, step := range []int64{0, -1, 1, -Day, Day, 5 * Day} {
				stamp := at.UnixMicro() + step
				if _, want := time.UnixMicro(stamp).In(zone).Zone(); Offset(stamp, zone) != want {
					t.Fatalf("%s at %d: got %d, want %d", name, stamp, Offset(stamp, zone), want)
				}
			}
		}
	}
}
