package monitoring

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

type tab struct {
	*peer.Browser
	t *testing.T
}

func (b tab) open(address string) {
	b.Call("Page.navigate", peer.Params{"url": address}, nil)
	harness.Eventually(b.t, "the page's script", func() bool { return b.Eval(`document.getElementById("pause")?.hidden`) == "false" })
}

func (b tab) resize(width, height int, scheme string) {
	b.Call("Emulation.setDeviceMetricsOverride", peer.Params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.Call("Emulation.setEmulatedMedia", peer.Params{"features": []peer.Params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// each joins what an expression gives for each element e that a selector finds.
func (b tab) each(selector, expression string) string {
	return b.Eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => %s).join("|")`, selector, expression))
}

func (b tab) text(selector string) string {
	return b.each(selector, `e.innerText.replace(/\s+/g, " ")`)
}

func (b tab) await(selector, part string) {
	b.t.Helper()
	harness.Eventually(b.t, part+" in "+selector, func() bool { return strings.Contains(b.text(selector), part) })
}

func (b tab) expect(what, got, want string) {
	b.t.Helper()
	if got != want {
		b.t.Errorf("%s: %q, want %q", what, got, want)
	}
}

func TestPage(t *testing.T) {
	b := tab{peer.Chromium(t), t}
	w := start(t, password, "--set", "hive.compactor.worker.threads=0", "--set", "hive.compactor.initiator.on=false")
	b.resize(1200, 800, "light")
	b.open(w.address("/"))
	expectAll(t, "an empty server", b.text("main"), "No statement is running", "Nobody is waiting", "No compaction is queued", "no tables yet")

	const markup = `<img src=x onerror=window.hit=1>`
	w.run("a", `CREATE TABLE "<script>" (id int, note text) PARTITIONED BY (p text) CLUSTERED BY (id) INTO 4 BUCKETS`,
		`INSERT INTO "<script>" SELECT i, md5(i::text), '<b>' FROM generate_series(1, 400) i`, `DELETE FROM "<script>" WHERE id = 7`,
		`ALTER TABLE "<script>" COMPACT 'major'`, `CREATE TABLE "</script><script>window.hit=1</script>" (id int)`,
		`CREATE USER "`+markup+`" SUPERUSER`, `SET application_name = '`+markup+`'`)
	pid := map[string]string{}
	for _, conn := range []string{"a", "b", "c"} {
		pid[conn] = "#" + w.value(conn, "SELECT pg_backend_pid()")
	}
	w.run("e", `SELECT pg_sleep(0.5), 'hunter2' AS "`+markup+`"`)
	w.run("a", `BEGIN; UPDATE "<script>" SET note = 'hunter2' WHERE id = 1`)
	w.run("b", `BEGIN; UPDATE "<script>" SET note = 'hunter2' WHERE id = 2`)
	w.block("b", `UPDATE "<script>" SET note = 'hunter2' WHERE id = 1`)
	w.block("c", `DELETE FROM "<script>" WHERE id = 2`)
	w.run("d", "BEGIN; CREATE USER later PASSWORD 'hunter2'")

	// The page learns of all that by itself.
	b.await("#statements", "CREATE USER later PASSWORD ...")
	check := func() {
		t.Helper()
		expectAll(t, "the statements", b.text("#statements"), `UPDATE "<script>" SET note = '...' WHERE id = 1`, "waiting on "+pid["a"], "idle in transaction")
		expectAll(t, "the slowest", b.text("#slowest")+b.text("#costliest"), `SELECT pg_sleep($1), $2 AS "`+markup+`"`)
		expectAll(t, "the blocker", b.text(".blocker p"), pid["a"]+" admin ("+markup+") holds up 2 others")
		b.expect("the waiters", b.text(".indent1")+"|"+b.text(".indent2"),
			pid["b"]+" admin wants a row of public.<script>|"+pid["c"]+" admin wants a row of public.<script>")
		expectAll(t, "the queue", b.text("#compactions tbody"), "public.<script> p=<b> major initiated")
		b.expect("the tables", b.text("article h3"), "public.<script>|public.</script><script>window.hit=1</script>")
		expectAll(t, "the first table", b.text("article"), "399 rows", "1 partition", "5 files · 2 deltas")
		b.expect("the timeline", b.each(".timeline rect:not(.reach)", "e.classList"), "delta|delete|planned")
		b.expect("markup in names", b.Eval(`[window.hit, document.scripts.length, document.images.length]`), ",1,0")
		b.expect("a secret", b.Eval(`document.documentElement.outerHTML.includes("hunter2")`), "false")
	}
	check()
	b.open(w.address("/?sort=size"))
	check()

	// The bars are in proportion to the files.
	files := w.run("e", "SELECT bytes FROM sys.files WHERE kind = 'delta' ORDER BY bucket").Rows
	heights := strings.Split(b.each(".buckets rect.delta", "e.getBoundingClientRect().height"), "|")
	if len(heights) != 4 || len(files) != 4 {
		t.Fatalf("%d bars for %d files", len(heights), len(files))
	}
	number := func(text string) float64 {
		n, _ := strconv.ParseFloat(text, 64)
		return n
	}
	for i := range files {
		if ratio := number(heights[i]) / number(heights[0]) * number(*files[0][0]) / number(*files[i][0]); !(ratio > 0.99 && ratio < 1.01) {
			t.Errorf("bucket %d has %s bytes, and the heights are %v", i, *files[i][0], heights)
		}
	}

	const background = `getComputedStyle(document.body).backgroundColor`
	light := b.Eval(background)
	b.resize(360, 700, "dark")
	b.expect("the dark theme differs", fmt.Sprint(b.Eval(background) != light), "true")
	b.expect("a narrow screen scrolls sideways", b.Eval(`document.documentElement.scrollWidth > innerWidth`), "false")

	// The statement that the page offers ends the wait.
	w.run("e", b.text(".blocker code"))
	w.clients.Await("b")
	w.run("b", "ROLLBACK")
	w.clients.Await("c")
	b.Eval(`document.querySelector("[name=q]").focus()`)
	b.Call("Input.insertText", peer.Params{"text": "HIT"}, nil)
	b.await("#table-list", "1 table ")
	b.expect("the filter", b.text("article h3"), "public.</script><script>window.hit=1</script>")
	b.expect("the blockers", b.text("#blocking .empty"), "Nobody is waiting for a lock.")

	b.expect("other resources", b.Eval(`performance.getEntriesByType("resource").filter(e => new URL(e.name).host != location.host || new URL(e.name).pathname != "/").length`), "0")
	b.expect("the browser's complaints", strings.Join(b.Problems, "\n"), "")
	b.Eval(`document.body.append(Object.assign(document.createElement("script"), {text: "window.hit = 1"}))`)
	b.expect("the policy lets another script run", b.Eval(`window.hit`), "undefined")

	b.Eval(`document.getElementById("pause").click()`)
	b.expect("the button", b.text("#pause"), "Resume")
	w.Stop()
	b.Eval(`document.getElementById("pause").click()`)
	b.await("#stale", "The server does not answer.")
}
