package monitoring

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

// outline returns the tree of a plan in JSON, with each step's rows in all its loops.
func outline(step map[string]any) string {
	text := fmt.Sprint(step["Node Type"])
	for _, name := range []string{"Join Type", "Alias", "Hash Cond", "Filter"} {
		if value, found := step[name]; found {
			text += fmt.Sprint(" ", value)
		}
	}
	text += fmt.Sprintf(" =%.0f", step["Actual Rows"].(float64)*step["Actual Loops"].(float64))
	var children []string
	for _, child := range plansOf(step) {
		children = append(children, outline(child))
	}
	if children != nil {
		text += " [" + strings.Join(children, ", ") + "]"
	}
	return text
}

func plansOf(step map[string]any) (plans []map[string]any) {
	list, _ := step["Plans"].([]any)
	for _, child := range list {
		plans = append(plans, child.(map[string]any))
	}
	return plans
}

func TestExplainShowsWhatRan(t *testing.T) {
	conn := harness.Start(t).Connect().PgConn()
	// Each of 10 customers has 100 orders.
	ask(t, conn, `CREATE TABLE customers (id int PRIMARY KEY, name text); CREATE TABLE orders (id int PRIMARY KEY, customer int);
		INSERT INTO customers SELECT i, 'c' || i FROM generate_series(0, 9) i; INSERT INTO orders SELECT i, i % 10 FROM generate_series(0, 999) i`)
	explain := func(statement string) map[string]any {
		var reports []struct{ Plan map[string]any }
		if err := json.Unmarshal([]byte(ask(t, conn, "EXPLAIN (ANALYZE, FORMAT JSON) "+statement)[0]), &reports); err != nil {
			t.Fatal(err)
		}
		return reports[0].Plan
	}
	for statement, want := range map[string]string{
		// Both executors turn these joins around.
		"SELECT name FROM customers c JOIN orders o ON c.id = o.customer": "Hash Join Inner (o.customer = c.id) =1000 [Seq Scan o =1000, Seq Scan c =10]",
		"SELECT name FROM customers c, orders o WHERE c.id = o.customer AND o.id < 20 AND name <> 'c1' ORDER BY 1 LIMIT 3": "Limit =3 [Sort =18 [" +
			"Nested Loop Inner =18 [Index Scan o (o.id < 20) =20, Index Scan c ((c.id = o.customer) AND (c.name <> 'c1')) =18]]]",
		"SELECT count(*) FROM orders o LEFT JOIN customers c ON c.id = o.id WHERE o.id < 25 AND name IS NULL": "Aggregate =1 [" +
			"Nested Loop Left (c.name IS NULL) =15 [Index Scan o (o.id < 25) =25, Index Scan c (c.id = o.id) =10]]",
		"SELECT (SELECT name FROM customers c WHERE c.id = o.id) FROM orders o WHERE id IN (1, 2, 50)": "Index Scan o (o.id IN (1, 2, 50)) =3 [Index Scan c (c.id = o.id) =2]",
		"SELECT FROM orders o WHERE customer IN (1, 2, 3, 11, 12, 13, 14, 15) OR id = 0":               "Hash Join Mark (o.customer = (list)) ((in list) OR (o.id = 0)) =301 [Seq Scan o =1000, Values Scan =8]",
		"UPDATE orders SET customer = customer WHERE id < 5":                                           "ModifyTable orders =5 [Index Scan orders (orders.id < 5) =5]",
		"UPDATE orders SET customer = customer WHERE md5(id::text) = md5('7')":                         "ModifyTable orders =1 [Seq Scan orders (md5(orders.id::text) = '8f14e45fceea167a5a36dedd4bea2543') =1]",
	} {
		if got := outline(explain(statement)); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", statement, got, want)
		}
	}

	if text := strings.Join(ask(t, conn, "EXPLAIN ANALYZE SELECT count(*) FROM orders GROUP BY ROLLUP (customer, id % 2)"), "\n"); strings.Contains(text, "outer rows") {
		t.Errorf("a query without a subquery has outer rows:\n%s", text)
	}

	// The time of a function goes to the step that calls it, and to those above.
	for _, direct := range []string{"on", "off"} {
		ask(t, conn, "SET enable_direct_executor = "+direct)
		top := explain("SELECT pg_sleep(0.05) FROM (VALUES (1), (2)) v")
		if took := top["Actual Total Time"].(float64); took < 100 {
			t.Errorf("with the direct executor %s, two sleeps of 50 ms take %v: %s", direct, took, outline(top))
		}
	}
}
