package index

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

var (
	bigint = []*types.Type{new(types.Of(types.Int8))}
	bytea  = []*types.Type{new(types.Of(types.Bytea))}
)

func columnOf(t *testing.T, of *types.Type, values []types.Value) []arrow.Array {
	b := types.NewBuilder(*of)
	for _, v := range values {
		if err := b.Append(v); err != nil {
			t.Fatal(err)
		}
	}
	return []arrow.Array{b.Finish()}
}

func TestAnyTextInAUUIDColumnKeepsItsOrder(t *testing.T) {
	r, uuid := rand.New(rand.NewPCG(1, 2)), new(types.Of(types.UUID))
	random := func() string {
		text := []byte([]string{"9fffffff-ffff-ffff-ffff-ffffffffffff", "a0000000-0000-0000-0000-000000000000"}[r.IntN(2)])
		for range r.IntN(3) {
			text[[]int{0, 1, 7, 8, 9, 35}[r.IntN(6)]] = "!-.09:Aafg"[r.IntN(10)]
		}
		return (string(text) + "0")[:[]int{0, 1, 8, 35, 36, 36, 36, 37}[r.IntN(8)]]
	}
	for range 20_000 {
		a, b := random(), random()
		if bytes.Compare(AppendValue(nil, uuid, types.NewString(a)), AppendValue(nil, uuid, types.NewString(b))) != strings.Compare(a, b) {
			t.Fatalf("%q and %q are out of order", a, b)
		}
	}
}

func TestWalksAgainstAList(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		prefix, longest := strings.Repeat("p", r.IntN(3)*6), 1+r.IntN(14)
		random := func() string {
			text := make([]byte, r.IntN(longest))
			for i := range text {
				text[i] = "\x00\x00\x01\xff"[r.IntN(4)]
			}
			return prefix + string(text)
		}
		texts := make([]string, 1+r.IntN(200))
		for i := range texts {
			texts[i] = random()
		}
		if r.IntN(3) == 0 {
			slices.Sort(texts)
		}
		var values []types.Value
		for _, text := range texts {
			values = append(values, types.NewString(text))
		}
		x := Of(bytea, columnOf(t, bytea[0], values))
		// A row is dead from its time on.
		deaths := make([]int64, len(texts))
		for i, text := range texts {
			deaths[i] = int64(1 + (len(text)+r.IntN(20)/19*3)%6)
		}
		for range 40 {
			low, high, time, descending := random(), random(), r.Int64N(7), r.IntN(2) == 0
			span := catalog.Span{Low: catalog.Bound{Value: types.NewString(low), Inclusive: true}, High: catalog.Bound{Value: types.NewString(high)}}
			if r.IntN(3) == 0 {
				span, high = catalog.Span{Prefix: []types.Value{span.Low.Value}}, low+"\x00"
			}
			var got, want []int
			for row, text := range texts {
				if low <= text && text < high && time < deaths[row] {
					want = append(want, row)
				}
			}
			if slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(texts[a], texts[b]) }); descending {
				slices.Reverse(want)
			}
			iv, _ := IntervalOf(nil, bytea, &span)
			x.Walk(iv, descending, time, func(entry int) Verdict {
				if time >= deaths[x.Row(entry)] {
					return Dead
				}
				got = append(got, x.Row(entry))
				return Next
			})
			if !slices.Equal(got, want) || len(want) > 0 && iv.High == nil && !x.MayHold(Hash(iv.Low)) {
				t.Fatalf("from %q to %q at %d are the rows %v, want %v", low, high, time, got, want)
			}
		}
	}
}

func TestOnlyTheFirstWalkPassesDeadRows(t *testing.T) {
	const versions = 10_000
	x := Of(bigint, columnOf(t, bigint[0], slices.Repeat([]types.Value{types.NewInt(7)}, versions)))
	key := Interval{Low: AppendValue(nil, bigint[0], types.NewInt(7))}
	// Row n is the one that is alive at time n.
	visits := func(time int) (n int) {
		x.Walk(key, false, int64(time), func(entry int) Verdict {
			if n++; x.Row(entry) < time {
				return Dead
			} else if x.Row(entry) > time {
				t.Fatalf("at %d the live row was passed over", time)
			}
			return Stop
		})
		return n
	}
	visits(versions / 2)
	for time := versions / 2; time < versions; time++ {
		if n := visits(time); n > 2*minDeadRun {
			t.Fatalf("at %d a walk visits %d rows", time, n)
		}
	}
	if n := visits(100); n != 101 {
		t.Errorf("a walk at an earlier time visits %d rows", n)
	}
}

func TestVersionedIsReadAsItWas(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var x Versioned
	var keys []byte
	var live []int32
	past := map[Moment][]int32{}
	for step := range 300 {
		if step == 100 {
			x.Order()
		}
		if i := r.IntN(len(live) + 3); i < len(live) && r.IntN(2) == 0 {
			x.Remove(live[i])
			live = slices.Delete(live, i, i+1)
		} else {
			live, keys = append(live, int32(len(keys))), append(keys, byte(r.IntN(6)))
			x.Add(keys[len(keys)-1:])
		}
		past[x.Now()] = slices.Clone(live)
	}
	for at, rows := range past {
		for _, iv := range []Interval{{Low: []byte{2}}, {[]byte{1}, []byte{4}}} {
			want := slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return !iv.Holds(keys[row : row+1]) })
			for _, descending := range []bool{false, true} {
				var got []int32
				x.Walk(iv, descending, at, func(_ string, row int32) bool {
					got = append(got, row)
					return true
				})
				if descending {
					slices.Reverse(got)
				}
				inOrder := slices.IsSortedFunc(got, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
				if slices.Sort(got); !inOrder || !slices.Equal(got, want) {
					t.Fatalf("%v at %v has the rows %v, want %v", iv, at, got, want)
				}
			}
		}
	}
}
