package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"acidgate/acid/catalog/policy"
	"acidgate/acid/maintain/compact"
)

func configFile(t *testing.T, text string) source {
	path := filepath.Join(t.TempDir(), "hive-site.xml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return source{file: true, text: path}
}

func TestLastValueWins(t *testing.T) {
	file := configFile(t, `<?xml version="1.0"?><?xml-stylesheet href="configuration.xsl"?><configuration>
		<property><name> hive.txn.timeout </name><value>
			45
		</value><description>seconds</description></property>
		<property><name>cache.size</name><value>1GB</value></property>
		<property><name>hive.txn.heartbeat.threadpool.size</name><value>5</value></property>
		<property><name>hive.metastore.uris</name><value/></property></configuration>`)
	s, err := loadSettings([]source{{text: "hive.txn.timeout=1s"}, file, file, {text: "cache.size=0"}, {text: "search_path=a,b"}}, os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	if s.txnTimeout != 45*time.Second || s.cacheSize != 0 || s.sessionDefaults["search_path"] != "a,b" ||
		!slices.Equal(s.ignored, []string{"hive.metastore.uris"}) {
		t.Errorf("%+v", s)
	}
}

func TestClusterFile(t *testing.T) {
	sources := []source{
		{file: true, text: "testdata/hive-site.xml"},
		configFile(t, `<?xml version="1.0" encoding="ISO-8859-1"?><configuration>
			<property><name>hive.compactor.worker.threads</name><value>9</value><description>`+"\xe9"+`</description></property>
			<property><name>metastore.compactor.abortedtxn.threshold</name><value>700</value></property></configuration>`),
		{text: "hive.compactor.max.num.delta=16"},
	}
	s, err := loadSettings(sources, func(name string) string { return map[string]string{"ETL_WORKERS": "3"}[name] })
	if err != nil {
		t.Fatal(err)
	}
	want := compact.Settings{
		Initiator: true, CheckInterval: 2 * time.Minute, Thresholds: policy.Thresholds{Deltas: 4, Ratio: 0.25, Aborted: 700},
		FailureLimit: 3, FailureRetry: 24 * time.Hour,
		Workers: 5, Pools: map[string]int{"etl": 3, "night": 2}, Pool: "etl", WorkerTimeout: 12 * time.Hour, MaxDeltas: 16,
		CleanerInterval: 2500 * time.Millisecond, KeepSucceeded: 6, KeepFailed: 7, KeepNotInitiated: 8,
	}
	if !reflect.DeepEqual(s.compaction, want) {
		t.Errorf(" got %+v\nwant %+v", s.compaction, want)
	}
	if s.txnTimeout != 10*time.Minute || s.sessionDefaults["hive.exec.dynamic.partition.mode"] != "strict" ||
		!slices.Equal(s.unsupported, []string{"hive.groupby.position.alias"}) || !slices.Equal(s.heldFinal, []string{"hive.compactor.worker.threads"}) {
		t.Errorf("%+v", s)
	}
}

func TestBadSettings(t *testing.T) {
	for want, src := range map[string]source{
		"KEY=VALUE":         {text: "secret"},
		"unknown setting":   {text: "fs.other.key=secret"},
		"no such setting":   {text: "fs.s3a.key=secret"},
		"the least":         {text: "memory.limit=4096"},
		"not a size":        {text: "cache.size=-1"},
		"positive duration": {text: "hive.txn.timeout=0"},
		"whole number":      {text: "hive.txn.heartbeat.threadpool.size=many"},
		"no such file":      {file: true, text: filepath.Join(t.TempDir(), "missing.xml")},
		"<configuration>":   configFile(t, "<beans/>"),
		"does not exist":    configFile(t, `<configuration xmlns:xi="x"><xi:include href="other.xml"/></configuration>`),
		"includes itself":   configFile(t, `<configuration xmlns:xi="x"><xi:include href="hive-site.xml"/></configuration>`),
		"not a local file":  configFile(t, `<configuration xmlns:xi="x"><xi:include href="made-up://secret/a.xml"/></configuration>`),
		"at line 2":         configFile(t, "<configuration>\n<property><name>password</name><value>a&secret</value></property></configuration>"),
		"${b} has no value": configFile(t, `<configuration><property name="cache.size" value="${b}"/></configuration>`),
		"cycle":             configFile(t, `<configuration><property name="cache.size" value="${cache.size}"/></configuration>`),
		"does not expand":   configFile(t, `<configuration><property name="cache.size" value="${b}"/><property name="b" value="secret"/></configuration>`),
		"not supported":     {text: "hive.groupby.position.alias=false"},
		"worker.threads":    {text: "metastore.compactor.worker.threads=-1"},
		"hive.compactor.on": {text: "hive.compactor.on=true"},
	} {
		if _, err := loadSettings([]source{src}, os.Getenv); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v, want %q", src.text, err, want)
		}
	}
}

func TestQuantities(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "12": 12, "1.5 kB": 1536, "2GB": 2 << 30, "3MiB": 3 << 20, "": -1, "GB": -1, "1XB": -1, "9e30": -1} {
		if got, err := parseSize(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("size %q: %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]time.Duration{"2": 2 * time.Second, "500ms": time.Second / 2, "5 min": 5 * time.Minute, "1y": 0, "-1s": 0, "1e30d": 0} {
		if got, err := parseDuration(text, time.Second); got != want || (err != nil) != (want == 0) {
			t.Errorf("duration %q: %v, %v", text, got, err)
		}
	}
}

func TestMemoryShares(t *testing.T) {
	for _, s := range []settings{{cacheSize: -1}, {memoryLimit: 3 << 30}, {memoryLimit: 3 << 30, cacheSize: 2 << 30}} {
		b, err := shareMemory(&s, 4<<30)
		if err != nil || b.engine+b.heap+maxOverhead != 3<<30 || b.cache+b.writeSets >= b.heap || s.cacheSize >= 0 && b.cache != s.cacheSize {
			t.Errorf("%+v gives %+v, %v", s, b, err)
		}
	}
	if _, err := shareMemory(&settings{memoryLimit: 1 << 30, cacheSize: 1 << 30}, 4<<30); err == nil {
		t.Error("the cache may take all the memory")
	}
}

func TestCgroupMemory(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		1000: {},
		300:  {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "300\n"},
		400:  {"proc/self/cgroup": "5:cpu:/x\n4:memory:/outside\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "400\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupMemory(root, 1000); got != want {
			t.Errorf("%v: got %d, want %d", files, got, want)
		}
	}
}
