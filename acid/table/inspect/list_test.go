package inspect

import (
	"slices"
	"testing"

	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
)

func TestChooseDeltas(t *testing.T) {
	want := []string{"delete_delta_3_5", "delta_3_5", "delta_7_7_0", "delta_7_7_1"}
	var deltas []*listed
	for _, name := range append([]string{"delta_2_2_0", "delta_3_3_0", "delta_5_5_0", "delta_6_6_0", "delta_9_9_0"}, want...) {
		d, _ := hive.ParseDirectory(name)
		deltas = append(deltas, &listed{Directory: d, name: name})
	}
	var got []string
	for _, d := range chooseDeltas(deltas, 2, &manifest.ValidWriteIDs{HighWatermark: 8, Aborted: []manifest.WriteID{6}}) {
		got = append(got, d.name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
