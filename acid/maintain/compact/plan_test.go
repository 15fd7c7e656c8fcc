package compact

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/policy"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// layoutOf takes directories as "kind low high bytes", of two buckets each.
func layoutOf(dirs string, open ...manifest.WriteID) layout {
	var p state.Partition
	for dir := range strings.SplitSeq(dirs, ",") {
		var f manifest.File
		if _, err := fmt.Sscan(dir, &f.Kind, &f.MinWriteID, &f.MaxWriteID, &f.Size); err != nil {
			panic(err)
		}
		f.Size, f.Compacted = f.Size/2, f.MinWriteID < f.MaxWriteID
		f.Rows = f.Size
		for f.Bucket = 0; f.Bucket < 2; f.Bucket++ {
			f.Path = fmt.Sprintf("%s_%d_%d/%d", f.Kind, f.MinWriteID, f.MaxWriteID, f.Bucket)
			p.Files = append(p.Files, new(f))
		}
	}
	t := &subject{Table: &catalog.Table{}, open: open}
	t.data.Partitions = t.data.Partitions.With("", p)
	return t.layout("")
}

// The rules are those of Hive's Initiator, where every comparison is strict.
func TestThresholds(t *testing.T) {
	const three = "delta 2 2 2, delete_delta 2 2 2, delta 3 3 2"
	for _, c := range []struct {
		dirs    string
		open    manifest.WriteID
		aborted int
		want    Type
	}{
		{"base 0 1 1000, delta 2 2 100", 9, 0, ""},
		{"base 0 1 1000, delta 2 2 100, delete_delta 2 2 2", 9, 0, Major},
		{"original 0 0 1000, delta 2 2 102", 9, 0, Major},
		{"delta 1 1 1000, delta 2 2 5000", 9, 0, ""},
		{"base 0 1 1000, " + three, 9, 0, ""},
		{"base 0 1 1000, " + three + ", delta 4 4 2", 9, 0, Minor},
		{"base 0 1 1000, " + three + ", delta 4 4 2", 4, 0, ""},
		{"base 0 1 1000, " + three + ", delta 4 4 200", 9, 0, Major},
		{three + ", delta 4 4 2", 9, 0, Major},
		{"base 0 1 1000, delta 2 2 2", 9, 5, ""},
		{"base 0 1 1000, delta 2 2 2", 9, 6, Major},
	} {
		l := layoutOf(c.dirs, c.open)
		if got := l.due(policy.Thresholds{Deltas: 3, Ratio: 0.1, Aborted: 5}, c.aborted); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestPlanInputs(t *testing.T) {
	const tiers = "base 0 1 99000000, delta 2 5 9000000, delete_delta 2 5 2, delta 6 7 900000, delta 8 8 2, delta 9 9 2"
	for _, c := range []struct {
		dirs  string
		kind  Type
		tiers int
		want  string
	}{
		{"base 0 1 2", Major, 0, ""},
		{"delta 1 1 2", Major, 0, "delta_1_1"},
		{"base 0 1 2, delta 2 2 2, delete_delta 2 2 2", Minor, 0, ""},
		{"delta 1 3 2, delete_delta 1 3 2", Minor, 0, ""},
		{"base 0 1 2, delta 2 2 2, delete_delta 3 3 2, delta 10 10 2", Minor, 0, "delete_delta_3_3 delta_2_2"},
		{"base 0 1 2, delta 2 2 2, delta 10 10 2", Major, 0, "base_0_1 delta_2_2"},
		{tiers, Minor, 2, "delta_6_7 delta_8_8 delta_9_9"},
		{tiers, Minor, 3, "delta_8_8 delta_9_9"},
		{"delta 2 5 900000, delta 6 6 900000, delta 7 7 2", Minor, 2, "delta_2_5 delta_6_6 delta_7_7"},
		{"delta 2 5 9000, delta 6 6 2, delta 7 7 2", Minor, 2, "delta_2_5 delta_6_6 delta_7_7"},
	} {
		l := layoutOf(c.dirs, 10)
		if got := spell(l.initiatorsParts(c.kind, c.tiers+tierRoom)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func spell(parts []meta.CompactionPart) string {
	var spelled []string
	for _, part := range parts {
		spelled = append(spelled, strings.Join(part.Inputs, " "))
	}
	return strings.Join(spelled, "; ")
}

func TestNoPartSpansAnOpenWriteID(t *testing.T) {
	const dirs = "base 0 1 2, delta 2 2 2, delta 3 3 2, delta 5 6 2, delta 7 7 2, delta 8 8 2, delta 10 10 2, delta 12 12 2, delta 13 13 2"
	for _, c := range []struct {
		open []manifest.WriteID
		kind Type
		want string
	}{
		{[]manifest.WriteID{4, 9, 11, 14}, Minor, "delta_2_2 delta_3_3; delta_5_6 delta_7_7 delta_8_8; delta_12_12 delta_13_13"},
		{[]manifest.WriteID{4, 9, 11, 14}, Major, "base_0_1 delta_2_2 delta_3_3"},
		{[]manifest.WriteID{4, 9, 11, 13}, Minor, "delta_2_2 delta_3_3; delta_5_6 delta_7_7 delta_8_8"},
		// These ids have committed since they were seen open.
		{[]manifest.WriteID{3, 7, 9}, Minor, ""},
		{[]manifest.WriteID{5, 9}, Minor, "delta_2_2 delta_3_3; delta_7_7 delta_8_8"},
	} {
		l := layoutOf(dirs, c.open...)
		if got := spell(l.parts(c.kind)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// A byte counts as a row.
func TestLargeBaseIsRewrittenOnlyWhenThatPays(t *testing.T) {
	const (
		large, small = "base 0 1 1000000, ", "base 0 1 10000, "
		grown        = "delta 2 2 300000"
		crowded      = grown + ", delta 3 3 2, delta 4 4 2, delta 5 5 2"
		updated      = grown + ", delete_delta 2 2 300000"
	)
	for _, c := range []struct {
		dirs string
		load pressure
		want Type
	}{
		{large + grown, pressure{}, Major},
		{small + grown, pressure{busy: true, baseRests: true}, Major},
		{large + grown, pressure{busy: true}, ""},
		{large + crowded, pressure{busy: true}, Minor},
		{large + grown, pressure{busy: true, periodic: true}, Major},
		{large + grown, pressure{busy: true, periodic: true, baseRests: true}, ""},
		{large + updated, pressure{busy: true}, Major},
		{large + updated, pressure{busy: true, baseRests: true}, ""},
		{large + updated, pressure{baseRests: true}, Major},
		{large + grown, pressure{busy: true, baseRests: true, aborted: 6}, Major},
	} {
		l := layoutOf(c.dirs, 9)
		if got, putOff := l.choose(policy.Thresholds{Deltas: 3, Ratio: 0.1, Aborted: 5}, c.load); got != c.want || putOff != (got != Major) {
			t.Errorf("%+v: got %q, %t", c, got, putOff)
		}
	}
}

func TestSettings(t *testing.T) {
	s := DefaultSettings()
	for key, value := range map[string]string{
		"hive.compactor.check.interval": "2", "hive.compactor.cleaner.run.interval": "250", "hive.compactor.worker.timeout": "3 minutes",
		"metastore.compactor.initiator.on": "FALSE", "hive.compactor.delta.pct.threshold": "0.5f", "hive.compactor.worker.etl.threads": "4",
	} {
		if known, err := s.Set(key, value); !known || err != nil {
			t.Fatalf("%s: %v, %v", key, known, err)
		}
	}
	if s.CheckInterval != 2*time.Second || s.CleanerInterval != 250*time.Millisecond || s.WorkerTimeout != 3*time.Minute ||
		s.Initiator || s.Thresholds.Ratio != 0.5 || s.Pools["etl"] != 4 || s.Workers != 1 {
		t.Errorf("got %+v", s)
	}
	for _, bad := range []string{"check.interval=0", "check.interval=5 years", "check.interval=", "worker.threads=-1", "worker.x.threads=many", "delta.pct.threshold=NaN", "initiator.on=1"} {
		key, value, _ := strings.Cut(bad, "=")
		if _, err := s.Set("hive.compactor."+key, value); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
	if known, _ := s.Set("hive.compactor.worker..threads", "1"); known {
		t.Error("a pool without a name is known")
	}
}
