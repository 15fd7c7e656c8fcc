package meta

import (
	"encoding/json"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
)

const (
	spacePublication space = "publication/" // table, staging directory
	// spaceFlushing is where formats 2 and 3 announced a flush.
	spaceFlushing space = "flushing/" // table
)

// AnnouncePublication names what a flush or a compaction may have made, and no file
// list has: its staging directory, and the directories that get its output.
type AnnouncePublication struct {
	Table   catalog.ID `json:"table"`
	Staging string     `json:"staging"`
	Dirs    []string   `json:"dirs,omitempty"`
}

func (e AnnouncePublication) apply(b *batch) {
	b.putJSON(spacePublication.named(e.Table, e.Staging), e)
}

// EndPublication says that those directories are in the file list, or gone.
type EndPublication struct {
	Table   catalog.ID `json:"table"`
	Staging string     `json:"staging"`
}

func (e EndPublication) apply(b *batch) { b.remove(spacePublication.named(e.Table, e.Staging)) }

// LoadPublications reads the announcements that have not been ended.
func (s *Store) LoadPublications() (all []AnnouncePublication, err error) {
	err = scanJSON(s, spacePublication.key(), func(e *AnnouncePublication) { all = append(all, *e) })
	return all, err
}

// migratePublications is a part of the migration from format 3, in which flushes
// and compactions each had their own kind of announcement.
func (s *Store) migratePublications(b *batch) error {
	err := s.scanSpace(spaceFlushing, func(id catalog.ID, _, value []byte) error {
		var dirs []string
		err := json.Unmarshal(value, &dirs)
		AnnouncePublication{id, hive.FlushDir, slices.DeleteFunc(dirs, func(dir string) bool { return dir == hive.FlushDir })}.apply(b)
		b.remove(spaceFlushing.of(id))
		return err
	})
	if err != nil {
		return err
	}
	type announcing struct {
		Compaction
		Staged     bool     `json:"staged"`
		Publishing []string `json:"publishing"`
	}
	return scanJSON(s, spaceCompaction.key(), func(c *announcing) {
		if c.Staged {
			AnnouncePublication{c.Table, hive.CompactionDir(c.ID), c.Publishing}.apply(b)
			PutCompaction{Compaction: &c.Compaction}.apply(b)
		}
	})
}
