package metastore

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/state"
	"acidgate/sql"
)

// computedKeys are the parameters that are never stored, in lower case. The
// gateway's file list knows better than the client.
var computedKeys = []string{
	"numfiles", "numrows", "totalsize", "rawdatasize", "numfileserasurecoded", "column_stats_accurate", "transient_lastddltime",
	"stats_generated_via_stats_task", "stats_generated", "do_not_update_stats",
}

func computed(key string) bool { return slices.Contains(computedKeys, strings.ToLower(key)) }

// parametersOf returns what clients may see of some properties.
func parametersOf(properties catalog.Properties) map[string]string {
	shown := map[string]string{}
	for key, value := range properties {
		if !access.IsSetting(key) && !access.IsSecret(key) && !computed(key) {
			shown[key] = value
		}
	}
	return shown
}

func addStatistics(parameters map[string]string, size state.Size) {
	parameters["numFiles"] = strconv.FormatInt(size.Files, 10)
	parameters["numRows"] = strconv.FormatInt(size.Rows, 10)
	parameters["totalSize"] = strconv.FormatInt(size.Bytes, 10)
}

// changes returns what to set and to unset, to get from the parameters that
// clients see to those that one has sent.
func changes(shown, sent map[string]string) (set, unset []sql.Property, err error) {
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		if err := checkText(key, sent[key]); err != nil {
			return nil, nil, err
		}
		if old, had := shown[key]; !computed(key) && (!had || old != sent[key]) {
			set = append(set, sql.Property{Key: key, Value: sent[key]})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(shown)) {
		if _, kept := sent[key]; !kept && !computed(key) {
			unset = append(unset, sql.Property{Key: key})
		}
	}
	return set, unset, nil
}

// sameLocation compares two URIs, as Hadoop may respell one.
func sameLocation(a, b string) bool {
	plain := func(uri string) string {
		if rest, ok := strings.CutPrefix(uri, "file:"); ok {
			uri = "/" + strings.TrimLeft(rest, "/")
		}
		return strings.TrimRight(uri, "/")
	}
	return plain(a) == plain(b)
}
