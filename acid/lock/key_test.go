package lock

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
)

// Owners claim keys, return to marks and give some keys back, and a map says who must have each.
func TestKeyClaimsFollowAModel(t *testing.T) {
	type state struct {
		mark Mark
		held map[tableKey]bool
	}
	random, m := rand.New(rand.NewPCG(1, 2)), NewManager(time.Now)
	universe := make([]KeyHash, 3000)
	for i := range universe {
		// Few buckets, so that each has the keys of several owners.
		universe[i] = KeyHash(random.Uint64()<<16 | random.Uint64N(16))
	}
	owners, held, marks := make([]*Owner, 4), make([]map[tableKey]bool, 4), make([][]state, 4)
	for i := range owners {
		owners[i], held[i] = m.NewOwner(int64(i)), map[tableKey]bool{}
		marks[i] = []state{{held: map[tableKey]bool{}}}
	}
	holderOf := func(key tableKey) *Owner {
		if i := slices.IndexFunc(held, func(keys map[tableKey]bool) bool { return keys[key] }); i >= 0 {
			return owners[i]
		}
		return nil
	}
	var mostPacked int
	for step := range 300 {
		i, table := random.IntN(len(owners)), catalog.ID(1+random.IntN(2))
		o := owners[i]
		if random.IntN(4) == 0 {
			marks[i] = marks[i][:1+random.IntN(len(marks[i]))]
			back := marks[i][len(marks[i])-1]
			o.ReleaseTo(back.mark)
			held[i] = maps.Clone(back.held)
		} else {
			before := state{o.Mark(), maps.Clone(held[i])}
			keys, keep := Keys{Table: table}, map[KeyHash]bool{}
			for range random.IntN(200) {
				key := tableKey{table, universe[random.IntN(len(universe))]}
				if holder := holderOf(key); holder == nil || holder == o {
					keys.Hashes, held[i][key], keep[key.hash] = append(keys.Hashes, key.hash), true, random.IntN(3) > 0
				}
			}
			if fresh, err := o.ClaimKeys(t.Context(), keys, Wait{NoWait: true}); err != nil || fresh != len(held[i])-len(before.held) {
				t.Fatalf("step %d: %d fresh keys of %d, %v", step, fresh, len(held[i])-len(before.held), err)
			}
			if random.IntN(2) == 0 {
				o.ReleaseKeys(before.mark, keep)
				maps.DeleteFunc(held[i], func(key tableKey, _ bool) bool { return !before.held[key] && !keep[key.hash] })
			}
			marks[i] = append(marks[i], before)
		}
		mostPacked = max(mostPacked, m.keys.packed.count)
		for _, hash := range universe {
			if got := m.keys.holder(keyClaim{table: table, hash: hash}); got != holderOf(tableKey{table, hash}) {
				t.Fatalf("step %d: key %x has the wrong holder", step, hash)
			}
		}
	}
	for _, o := range owners {
		o.ReleaseTo(Mark{})
	}
	if mostPacked == 0 || m.keys.packed.buckets != nil || len(m.keys.single) > 0 {
		t.Errorf("up to %d claims were packed, and %d are left", mostPacked, m.keys.packed.count+len(m.keys.single))
	}
}

func TestKeysBeyondTheMemoryAreClaimedAllAtOnce(t *testing.T) {
	m := NewManager(time.Now)
	m.KeyBytes = 1500 * packedKeyBytes
	claim := func(o *Owner, table catalog.ID, from, n int) error {
		keys := Keys{Table: table}
		for i := range n {
			keys.Hashes = append(keys.Hashes, KeyHash(from+i))
		}
		_, err := o.ClaimKeys(t.Context(), keys, Wait{NoWait: true})
		return err
	}
	a, b, c := m.NewOwner(1), m.NewOwner(2), m.NewOwner(3)
	for i, step := range []struct {
		err     error
		refused bool
	}{
		{claim(a, 1, 0, 1000), false},
		{claim(b, 1, 1000, 1000), false},
		{claim(b, 1, 999, 1), true},
		{claim(c, 1, 5000, 1), true},
		{claim(c, 2, 0, fewKeys), false},
		{claim(a, 2, 5000, 1), false},
	} {
		if sqlerr.Is(step.err, sqlerr.LockNotAvailable) != step.refused {
			t.Errorf("step %d: %v", i, step.err)
		}
	}
	if m.keys.packed.count > 1000 {
		t.Errorf("%d claims are packed", m.keys.packed.count)
	}
}
