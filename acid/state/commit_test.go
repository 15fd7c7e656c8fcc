package state

import (
	"fmt"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/table/manifest"
)

func adding(partitions ...string) *Commit {
	change := &Write{Table: 1}
	for _, name := range partitions {
		change.Added = append(change.Added, &manifest.File{Partition: name, Kind: manifest.Delta, Rows: 1})
	}
	return &Commit{Tables: []TableChange{change}}
}

func TestEarlierStatesDoNotChange(t *testing.T) {
	states := []*State{{Catalog: new(catalog.Set)}}
	for i := range 200 {
		next, _ := states[i].Apply(adding("p=all", fmt.Sprint("p=", i)))
		states = append(states, next)
	}
	for v, s := range states[1:] {
		partitions := s.Tables.At(1).Partitions
		if files := len(partitions.At("p=all").Files); files != v+1 || partitions.Len() != v+2 {
			t.Fatalf("version %d has %d partitions, and %d files in the shared one", s.Version, partitions.Len(), files)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	for _, partitions := range []int{1, 10_000} {
		b.Run(fmt.Sprint(partitions, " partitions"), func(b *testing.B) {
			s := &State{Catalog: new(catalog.Set)}
			for i := range partitions {
				s, _ = s.Apply(adding(fmt.Sprint("p=", i)))
			}
			commit := adding("p=0")
			for b.Loop() {
				s, _ = s.Apply(commit)
			}
		})
	}
}

func TestBufferedCommitsChangeOnlyTheirPartitions(t *testing.T) {
	s, _ := (&State{Catalog: new(catalog.Set)}).Apply(adding("p=1", "p=2"))
	for id := range manifest.WriteID(2) {
		s, _ = s.Apply(&Commit{Tables: []TableChange{
			&Buffered{Table: 1, Write: &memtable.Write{ID: id + 1, Partitions: []string{"p=2"}}},
			&Buffered{Table: 2, Write: &memtable.Write{ID: id + 1, Partitions: []string{""}}},
		}})
	}
	for _, c := range []struct {
		table     catalog.ID
		partition string
		want      Version
	}{{1, "p=1", 1}, {1, "p=2", 3}, {2, "", 3}} {
		if got, exists := s.Tables.At(c.table).LastChange(c.partition); got != c.want || !exists {
			t.Errorf("%+v: got %d, %v", c, got, exists)
		}
	}
}
