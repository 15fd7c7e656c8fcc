package inspect

// Surveying a directory that is to become a table's.
//
// The files are chosen as Hive would choose them with every write committed but
// those said to have aborted. What that passes over is kept as leftovers. Names
// alone cannot tell a compaction that finished from one that did not, so its
// output is trusted only if it has the rows of all that it hides.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"path"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// maxAdoptedWriteID leaves room to count on.
const maxAdoptedWriteID = 1 << 62

// Survey is what a directory holds of a table.
type Survey struct {
	// Partitions has the files of each partition, by its name. One may have none.
	Partitions map[string][]*manifest.File
	// Highest is a write id above which no name in the directory lies.
	Highest manifest.WriteID
	// Hidden counts the directories that were passed over.
	Hidden int
	// Unlisted is Highest if there are leftovers and no file for them to go with, and otherwise 0.
	Unlisted manifest.WriteID

	// levels and listing are for Confirm.
	levels  int
	listing string
}

// Files returns the files of all partitions.
func (s *Survey) Files() (files []*manifest.File) {
	for _, name := range slices.Sorted(maps.Keys(s.Partitions)) {
		files = append(files, s.Partitions[name]...)
	}
	return files
}

type surveyor struct {
	*examiner
	*Survey
	// homeless are the leftovers of partitions that have no file.
	homeless []string
}

func doubt(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, format, args...)
}

// TakeSurvey finds and examines the files of a table that is being adopted. It
// changes nothing in the store.
func TakeSurvey(ctx context.Context, store storage.Store, t *catalog.Table) (*Survey, error) {
	s := &surveyor{examiner: newExaminer(store, t), Survey: &Survey{Partitions: map[string][]*manifest.File{}, levels: t.PartitionColumns + 1}}
	for _, w := range t.AbortedWrites {
		s.aborted, s.Highest = append(s.aborted, manifest.WriteID(w)), max(s.Highest, manifest.WriteID(w))
	}
	s.valid, s.match = &manifest.ValidWriteIDs{HighWatermark: maxAdoptedWriteID, Aborted: s.aborted}, matchForeign
	if err := s.run(ctx); err != nil {
		return nil, fileio.StoreError(err)
	}
	return s.Survey, nil
}

func (s *surveyor) run(ctx context.Context) (err error) {
	if s.listing, err = s.digest(ctx, s.store); err != nil {
		return err
	}
	spilled, err := s.findSpills(ctx)
	if err != nil {
		return err
	}
	err = s.walk(ctx, "", s.table.PartitionColumns, func(name string, entries []storage.Entry) error {
		return s.partition(ctx, name, entries, spilled)
	})
	if err != nil {
		return err
	}
	if s.Highest > maxAdoptedWriteID {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "write id %d is too high to go on from", s.Highest)
	}
	files := s.Files()
	if len(files) > 0 {
		files[0].Leftovers = append(files[0].Leftovers, s.homeless...)
	} else if len(s.homeless) > 0 {
		s.Unlisted = s.Highest
	}
	for _, f := range files {
		if err := s.checkNames(f.Leftovers...); err != nil {
			return err
		}
	}
	if err := s.matchOwn(ctx, files); err != nil {
		return err
	}
	if err := s.examineAll(ctx, files); err != nil {
		return err
	}
	for _, f := range files {
		if f.Kind == manifest.Base && len(f.Aborted) > 0 {
			return doubt("write %d is said to have aborted, and the base %q has its rows", f.Aborted[0], s.store.URI(f.Dir())).
				WithHint("Check that the list holds write ids of this table, and not transaction ids.")
		}
	}
	return nil
}

// findSpills returns the writes that a gateway had begun here and not finished.
func (s *surveyor) findSpills(ctx context.Context) (spilled []manifest.WriteID, err error) {
	entries, err := s.store.List(ctx, "")
	for _, e := range entries {
		if w, ok := hive.WriterOf(e.Name); ok && e.Dir && e.Name == hive.StagingDir(w) {
			inside, err := s.store.List(ctx, e.Name)
			if err != nil {
				return nil, err
			}
			if s.Highest = max(s.Highest, w); len(inside) > 0 {
				spilled, s.homeless = append(spilled, w), append(s.homeless, pathsOf(e.Name, inside)...)
			}
		}
	}
	return spilled, err
}

func pathsOf(dir string, entries []storage.Entry) (paths []string) {
	for _, e := range entries {
		if !e.Dir && storage.CheckPath(e.Name) == nil {
			paths = append(paths, path.Join(dir, e.Name))
		}
	}
	return paths
}

func (s *surveyor) partition(ctx context.Context, name string, entries []storage.Entry, spilled []manifest.WriteID) error {
	if canonical, err := hive.CanonicalName(s.table, name); err != nil {
		return err
	} else if canonical != name {
		return doubt("the rows of directory %q would be written to %q", s.store.URI(name), canonical).
			WithHint("Rename the directory, or declare the partition column as a string.")
	}
	for _, e := range entries {
		// The cleaner takes a name like one of ours for that of a write, so none may be to come.
		if w, ok := hive.WriterOf(e.Name); ok {
			s.Highest = max(s.Highest, w)
		}
		if d, ok := hive.ParseDirectory(e.Name); ok && e.Dir {
			if s.Highest = max(s.Highest, d.High); d.High > maxAdoptedWriteID {
				return nil
			}
		}
	}
	c, err := s.choose(ctx, name, entries)
	if err != nil {
		return err
	}
	var files []*manifest.File
	var leftovers []string
	for i, d := range c.chosen {
		if i > 0 && c.chosen[0].Kind == manifest.Base && d.Low <= c.chosen[0].High {
			return doubt("directory %q overlaps the base %q", s.store.URI(path.Join(name, d.name)), c.chosen[0].name).
				WithHint("Run a major compaction in Hive first.")
		}
		if d.Kind != manifest.Original && d.Low == d.High && slices.Contains(spilled, d.High) {
			return doubt("write %d may not have finished: %q is beside %q", d.High, s.store.URI(path.Join(name, d.name)), hive.StagingDir(d.High)).
				WithHint("If it did not commit, add it to 'adopt.aborted.write.ids'. If it did, remove %s.", hive.StagingDir(d.High))
		}
		found, spare, err := s.take(ctx, name, d)
		if err != nil {
			return err
		}
		files, leftovers = append(files, found...), append(leftovers, spare...)
	}
	for _, d := range c.passed {
		if _, err := s.entriesOf(ctx, name, d); err != nil {
			return err
		}
		if spare := spareFiles(name, d, nil); len(spare) > 0 {
			leftovers, s.Hidden = append(leftovers, spare...), s.Hidden+1
		}
	}
	if err := s.checkEmptyBase(ctx, name, c, files); err != nil {
		return err
	}
	if s.Partitions[name] = files; len(files) > 0 {
		files[0].Leftovers = append(files[0].Leftovers, leftovers...)
	} else {
		s.homeless = append(s.homeless, leftovers...)
	}
	return s.checkCompactions(ctx, name, c, files)
}

// checkEmptyBase fails if an overwrite's base has no data file, and hides some. It may
// be all that a failed overwrite made, and Trino passes over it and reads the others.
func (s *surveyor) checkEmptyBase(ctx context.Context, partition string, c choice, files []*manifest.File) error {
	base := c.chosen[0]
	if base.Kind != manifest.Base || len(files) > 0 && files[0].Kind == manifest.Base {
		return nil
	}
	if compacted, err := s.compacted(ctx, partition, base); compacted || err != nil {
		return err
	}
	for _, d := range c.passed {
		i := slices.IndexFunc(d.entries, func(e storage.Entry) bool { return !ignored(e) })
		if i >= 0 && d.High < base.High && (d.Kind == manifest.Original || s.valid.Count(d.Low, d.High) > 0) {
			return doubt("the base %q has no data file, and hides %q", s.store.URI(path.Join(partition, base.name)), path.Join(d.name, d.entries[i].Name)).
				WithHint("If write %d aborted, add it to 'adopt.aborted.write.ids'. If it emptied the table or partition, move all that is older out of the directory.", base.High)
		}
	}
	return nil
}

// take returns the files of a chosen directory. What else it holds goes with the
// first of them, or if there is none, is returned.
func (s *surveyor) take(ctx context.Context, partition string, d *listed) (files []*manifest.File, spare []string, err error) {
	if files, err = s.filesOf(ctx, partition, d); err != nil {
		return nil, nil, err
	}
	compacted, err := s.compacted(ctx, partition, d)
	for _, f := range files {
		f.Compacted = compacted && !f.Streaming
	}
	if spare = spareFiles(partition, d, files); len(files) > 0 {
		files[0].Leftovers, spare = spare, nil
	}
	return files, spare, err
}

// spareFiles returns what a directory holds beside the files that were taken from
// it, and what is removed along with those. Outside a base or delta, only what
// is named for a bucket, or is Hadoop's checksum of that, is surely the table's.
func spareFiles(partition string, d *listed, taken []*manifest.File) (paths []string) {
	kept := map[string]bool{hive.VersionMarker: len(taken) > 0, hive.CompactionMarker: len(taken) > 0}
	for _, f := range taken {
		kept[path.Base(f.Path)], kept[path.Base(f.Path)+hive.FlushLengthSuffix] = true, f.Streaming
	}
	spare := slices.DeleteFunc(slices.Clone(d.entries), func(e storage.Entry) bool {
		if d.Kind != manifest.Original {
			return kept[e.Name]
		}
		_, data := hive.ParseFileName(strings.TrimSuffix(strings.TrimPrefix(e.Name, "."), ".crc"))
		return kept[e.Name] || !data
	})
	return pathsOf(path.Join(partition, d.name), spare)
}

// digest sums up the names and sizes of all that a reader of the directory could see.
func (s *Survey) digest(ctx context.Context, store storage.Store) (string, error) {
	sum := sha256.New()
	err := digestDir(ctx, store, "", s.levels, sum)
	return string(sum.Sum(nil)), err
}

func digestDir(ctx context.Context, store storage.Store, dir string, levels int, sum hash.Hash) error {
	entries, err := store.List(ctx, dir)
	for _, e := range entries {
		if err != nil || hive.Hidden(e.Name) {
			continue
		}
		if name := path.Join(dir, e.Name); e.Dir && levels > 0 {
			fmt.Fprintf(sum, "%q\n", name)
			err = digestDir(ctx, store, name, levels-1, sum)
		} else {
			fmt.Fprintf(sum, "%q %d\n", name, e.Size)
		}
	}
	return err
}

// Confirm fails if the directory has changed since the survey began, and
// otherwise makes its files durable: they may have only just been copied there.
func (s *Survey) Confirm(ctx context.Context, store storage.Store) error {
	listing, err := s.digest(ctx, store)
	if err != nil {
		return fileio.StoreError(err)
	}
	if listing != s.listing {
		return sqlerr.New(sqlerr.ObjectInUse, "directory %q changed while it was being adopted", store.URI("")).
			WithHint("Stop all that writes to it, compactions and the cleaner included, and try again.")
	}
	var paths []string
	for _, f := range s.Files() {
		paths = append(paths, f.Path)
	}
	return fileio.StoreError(store.Sync(ctx, paths))
}
