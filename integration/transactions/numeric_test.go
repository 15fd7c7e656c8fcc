package transactions

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"acidgate/integration/harness"
)

// Writers race to give a bare numeric key more places, while one reads and compacts.
// None may fail, and the table must end with each committed key once.
func TestNumericGrowsUnderWriters(t *testing.T) {
	const writers, places = 4, 24
	server := harness.Start(t)
	c := connect(t, server.URL())
	c.run("CREATE TABLE grown (k numeric PRIMARY KEY, n numeric) CLUSTERED BY (k) INTO 2 BUCKETS WITH (write.buffer=true)")
	var mu sync.Mutex
	keys, total := map[string]bool{}, new(big.Rat)
	var group sync.WaitGroup
	for i := range writers + 1 {
		conn, random := harness.Connect(t, server.URL()), rand.New(rand.NewPCG(2, uint64(i)))
		group.Go(func() {
			for scale := 8; scale <= places; scale++ {
				key := fmt.Sprintf("%d.%s1", random.IntN(2), strings.Repeat("0", scale-1-random.IntN(3)))
				upsert := fmt.Sprintf("INSERT INTO grown VALUES (%s, %[1]s) ON CONFLICT (k) DO UPDATE SET n = grown.n + excluded.n", key)
				steps, kept := []string{"BEGIN", upsert, "SELECT sum(n) FROM grown", "COMMIT"}, true
				switch kind := random.IntN(4); {
				case i == writers:
					steps, kept = []string{"SELECT sum(k) FROM grown", "ALTER TABLE grown COMPACT 'major'"}, false
				case kind == 0:
					steps, kept = []string{"BEGIN", "SAVEPOINT s", upsert, "ROLLBACK TO s", "COMMIT"}, false
				case kind == 1:
					steps = []string{upsert}
				}
				for _, sql := range steps {
					if _, err := try(t.Context(), conn, sql); err != nil {
						t.Errorf("%s: %v", sql, err)
						return
					}
				}
				if value, _ := new(big.Rat).SetString(key); kept {
					mu.Lock()
					keys[key] = true
					total.Add(total, value)
					mu.Unlock()
				}
			}
		})
	}
	group.Wait()
	server.Kill()
	server.Restart()
	c = connect(t, server.URL())
	c.expect(fmt.Sprintf("SELECT count(*) = %d AND sum(n) = %s FROM grown", len(keys), total.FloatString(places)), "t")
}
