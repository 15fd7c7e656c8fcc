package monitoring

import (
	"fmt"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

func TestAnAbortedTransactionShowsAsAborted(t *testing.T) {
	const state = "SELECT state || ' ' || (xact_start IS NOT NULL) FROM pg_stat_activity WHERE application_name = 'idler'"
	w := start(t, "")
	w.run("a", "SET application_name = idler", "BEGIN; CREATE TABLE t (a int)")
	expectAll(t, "the session", w.value("b", state), "idle in transaction true")
	w.run("b", "ABORT TRANSACTIONS "+w.value("b", "SELECT min(transaction_id) FROM sys.transactions"))
	expectAll(t, "the session", w.value("b", state), "idle in transaction (aborted) false")
	expectAll(t, "the page", w.get(w.address("/")).body, "idle in transaction (aborted)")

	w = start(t, "", "--set", "hive.txn.timeout=1s")
	w.run("a", "SET application_name = idler", "BEGIN; SELECT 1")
	harness.Eventually(t, "the timeout to show", func() bool { return strings.Contains(w.value("b", state), "aborted") })
}

func TestPageInAnIncident(t *testing.T) {
	b := tab{peer.Chromium(t), t}
	w := start(t, "", "--set", "hive.compactor.initiator.on=false")
	w.run("a", "CREATE TABLE t (id int) PARTITIONED BY (p int) TBLPROPERTIES ('history.retention'='7 days')",
		"INSERT INTO t SELECT i, i FROM generate_series(1, 60) i", "ALTER TABLE t COMPACT 'major' AND WAIT", "DELETE FROM t WHERE id = 60",
		"BEGIN; LOCK TABLE t")
	for i := range 60 {
		w.block(fmt.Sprint("waiter", i), "SELECT count(*) FROM t WHERE p = 1")
	}
	b.resize(1200, 800, "light")
	b.open(w.address("/"))
	selectIn := func(selector string) {
		b.Eval(fmt.Sprintf("getSelection().selectAllChildren(document.querySelector(%q))", selector))
	}
	b.expect("the way out is on the first screen", b.each(".blocker code", "e.getBoundingClientRect().bottom < innerHeight"), "true")
	b.expect("the timeline", b.each(".timeline rect:not(.reach)", "e.classList"), "delta|compaction|delete")
	expectAll(t, "the compactions' bar", b.each(".timeline title", "e.textContent"), "the last of 60 in a row")
	expectAll(t, "the sizes", b.text("main"), "Stored in current files", "Not counted: history of 7 d")

	selectIn("#statements code")
	harness.Eventually(t, "a sign that the part is held", func() bool {
		return strings.Contains(b.Eval(`getComputedStyle(document.getElementById("statements"), "::after").content`), "Not refreshed")
	})
	selectIn(".blocker code")
	b.await(".held h2", "Who blocks whom")
	command := b.Eval("getSelection()")
	if !strings.HasSuffix(command, ";") {
		t.Errorf("psql would wait for the rest of %q", command)
	}
	w.run("b", command)
	b.await("#blocking", "Nobody is waiting")
	b.expect("parts that are still held", b.text(".held h2"), "")
	for i := range 60 {
		w.clients.Await(fmt.Sprint("waiter", i))
	}
}
