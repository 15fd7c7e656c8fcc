package hive

import (
	"slices"

	"acidgate/acid/table/manifest"
)

// AsOriginals returns the entries that a classic table's files, of one partition,
// have once it is transactional. As in Hive, they get write id 0, and row ids that
// count through each bucket's files in the order of their names.
func AsOriginals(files []*manifest.File) []*manifest.File {
	originals, nextRow := make([]*manifest.File, len(files)), map[int]int64{}
	for i, f := range files {
		original := *f
		original.MinWriteID, original.MaxWriteID, originals[i] = 0, 0, &original
	}
	slices.SortFunc(originals, manifest.CompareFiles)
	for _, f := range originals {
		f.Sequence = &manifest.Sequence{Bucket: BucketField(f.Bucket, 0), FirstRow: nextRow[f.Bucket]}
		nextRow[f.Bucket] += f.Rows
	}
	return originals
}
