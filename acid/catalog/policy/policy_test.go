package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
)

func tableWith(pairs string) *catalog.Table {
	t := &catalog.Table{Name: "t", Transactional: true, Properties: catalog.Properties{}}
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		t.Properties[key] = value
	}
	return t
}

// The defaults are Hudi's, 5 commits and 3600 seconds, and each fires on reaching it.
func TestStrategies(t *testing.T) {
	backlogs := []Backlog{
		{4, 4, time.Hour - time.Second}, {5, 4, 0}, {5, 5, 0}, {1, 1, time.Hour}, {5, 0, time.Hour}, {0, 0, time.Hour},
	}
	for strategy, want := range map[string]string{
		"NUM_COMMITS":                    "-xx-x-",
		"NUM_COMMITS_AFTER_LAST_REQUEST": "--x---",
		"time_elapsed":                   "---xx-",
		"NUM_AND_TIME":                   "----x-",
		"NUM_OR_TIME":                    "-xxxx-",
	} {
		p, err := Of(tableWith("hoodie.compact.inline.trigger.strategy="+strategy), Thresholds{})
		for i, b := range backlogs {
			if err != nil || p.Fires(b) != (want[i] == 'x') {
				t.Errorf("%s with %+v: %v, %v", strategy, b, p.Fires(b), err)
			}
		}
	}
}

func TestWrongValues(t *testing.T) {
	for _, pairs := range []string{
		"hoodie.compact.inline=true hoodie.compact.schedule.inline=TRUE", "hoodie.compact.inline=yes", "NO_AUTO_COMPACTION=1",
		"hoodie.compact.inline.max.delta.commits=-1", "hoodie.compact.inline.max.delta.seconds=99999999999",
		"hoodie.compact.inline.trigger.strategy=SOON", "compactorthreshold.hive.compactor.delta.pct.threshold=NaN",
		"compactorthreshold.hive.compactor.delta.num.threshold=-1",
	} {
		if _, err := Check(nil, tableWith(pairs)); !sqlerr.Is(err, sqlerr.InvalidParameterValue) {
			t.Errorf("%s: got %v", pairs, err)
		}
	}
}

func TestNotices(t *testing.T) {
	for _, c := range []struct {
		old, pairs string
		want       []string
	}{
		{"", "hoodie.compact.inline=true owner=me", nil},
		{"", "no_auto_compaction=true", nil},
		{"", "hoodie.compact.schedule.inline=true", []string{"nothing will compact"}},
		{"", "hoodie.compact.inline=false hoodie.datasource.compaction.async.enable=true", nil},
		{"hoodie.compact.inline=true", "hoodie.compact.inline=false", []string{"nothing will compact"}},
		{"hoodie.compact.inline=false hoodie.x=1", "hoodie.compact.inline=false hoodie.x=1 hoodie.y=1", []string{`"hoodie.y" is stored`}},
		{"", "hoodie.datasource.compaction.async.enable=true", []string{"Hive's initiator compacts"}},
		{"", "hoodie.compact.inline=true no_auto_compaction=true", []string{"follows Hudi's rules"}},
	} {
		got, err := Check(tableWith(c.old).Properties, tableWith(c.pairs))
		if err != nil || !slices.EqualFunc(got, c.want, strings.Contains) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestOverride(t *testing.T) {
	p, _ := Of(tableWith("hoodie.compact.inline=true"), Thresholds{})
	notices, err := p.Override(map[string]string{"hoodie.compact.inline.max.delta.commits": "2", "hoodie.x": "1"})
	if err != nil || p.Commits != 2 || len(notices) != 1 {
		t.Errorf("got %+v, %q, %v", p, notices, err)
	}
	if _, err := p.Override(map[string]string{"orc.compress": "ZSTD"}); !sqlerr.Is(err, sqlerr.InvalidParameterValue) {
		t.Errorf("got %v", err)
	}
}
