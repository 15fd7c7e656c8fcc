// Package hive computes what Hive does: the names of directories, files and partitions,
// and the bucket of a row. Other readers depend on each result, so none may change.
package hive

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"acidgate/acid/table/manifest"
)

// Names within a base or delta.
const (
	VersionMarker     = "_orc_acid_version"
	CompactionMarker  = "_metadata_acid"
	FlushLengthSuffix = "_flush_length"
)

// The starts of the names of a gateway's own directories.
const (
	StagingPrefix    = "_staging_"
	CompactionPrefix = "_compaction_"
	// NoStatement is the statement of a directory whose name has none.
	NoStatement = -1
)

// Directory is the name of a base, delta or delete delta.
type Directory struct {
	Kind manifest.Kind
	// Low and high are equal for a base.
	Low, High manifest.WriteID
	Statement int
	// Compactor is the transaction in Hive 4's _v suffix, or 0.
	Compactor int64
}

// BaseDirectory names the base of a write.
func BaseDirectory(w manifest.WriteID) Directory {
	return Directory{Kind: manifest.Base, Low: w, High: w, Statement: NoStatement}
}

// DeltaDirectory names a delta or delete delta of one write.
func DeltaDirectory(kind manifest.Kind, w manifest.WriteID, statement int) Directory {
	return Directory{Kind: kind, Low: w, High: w, Statement: statement}
}

func (d Directory) String() string {
	name := fmt.Sprintf("%s_%07d", d.Kind, d.Low)
	if d.Kind != manifest.Base {
		name += fmt.Sprintf("_%07d", d.High)
	}
	if d.Statement != NoStatement {
		name += fmt.Sprintf("_%04d", d.Statement)
	}
	if d.Compactor != 0 {
		name += fmt.Sprintf("_v%07d", d.Compactor)
	}
	return name
}

var (
	baseName   = regexp.MustCompile(`^base_(-?\d+)(?:_v(\d+))?$`)
	deltaName  = regexp.MustCompile(`^(delta|delete_delta)_(\d+)_(\d+)(?:_(\d+))?(?:_v(\d+))?$`)
	bucketName = regexp.MustCompile(`^bucket_(\d+)(?:_(\d+))?$`)
	plainName  = regexp.MustCompile(`^(\d+)_(\d+)(?:_copy_(\d+))?$`)
	// Trino and Spark add to the name of a bucket's file.
	suffixedName = regexp.MustCompile(`^(0\d+)_\d+[-_.]`)
)

// numbers parses matched groups of digits. One that did not match is absent.
func numbers(groups []string, absent int64) ([]int64, bool) {
	parsed := make([]int64, len(groups))
	for i, group := range groups {
		n, err := strconv.ParseInt(group, 10, 64)
		if group == "" {
			n = absent
		} else if err != nil {
			return nil, false
		}
		parsed[i] = n
	}
	return parsed, true
}

// ParseDirectory reads the name of a base, delta or delete delta.
func ParseDirectory(name string) (Directory, bool) {
	if m := baseName.FindStringSubmatch(name); m != nil {
		if n, ok := numbers(m[1:], 0); ok {
			d := BaseDirectory(manifest.WriteID(n[0]))
			d.Compactor = n[1]
			return d, true
		}
	}
	if m := deltaName.FindStringSubmatch(name); m != nil {
		if n, ok := numbers(m[2:], NoStatement); ok && n[0] <= n[1] {
			return Directory{manifest.Kind(m[1]), manifest.WriteID(n[0]), manifest.WriteID(n[1]), int(n[2]), max(n[3], 0)}, true
		}
	}
	return Directory{}, false
}

// FileName is the name of a data file: bucket_N[_attempt], or if it is plain,
// N_attempt[_copy_K].
type FileName struct {
	plain                 bool
	Bucket, attempt, copy int64
}

// ParseFileName reads the name of a data file, if that gives a bucket.
func ParseFileName(name string) (FileName, bool) {
	if m := bucketName.FindStringSubmatch(name); m != nil {
		if n, ok := numbers(m[1:], 0); ok {
			return FileName{Bucket: n[0], attempt: n[1]}, true
		}
	}
	if m := plainName.FindStringSubmatch(name); m != nil {
		if n, ok := numbers(m[1:], 0); ok {
			return FileName{plain: true, Bucket: n[0], attempt: n[1], copy: n[2]}, true
		}
	}
	if m := suffixedName.FindStringSubmatch(name); m != nil {
		if n, ok := numbers(m[1:], 0); ok {
			return FileName{plain: true, Bucket: n[0]}, true
		}
	}
	return FileName{}, false
}

// BucketFileName names a bucket's file in a base or delta.
func BucketFileName(bucket int) string { return fmt.Sprintf("bucket_%05d", bucket) }

// classicFileName takes its copy number from the write id, so a name is never
// used twice, and choosing one needs no listing.
func classicFileName(bucket int, w manifest.WriteID) string {
	if w == 1 {
		return fmt.Sprintf("%06d_0", bucket)
	}
	return fmt.Sprintf("%06d_0_copy_%d", bucket, w-1)
}

// StagingDir is the directory, in the table's root, that holds a write's
// spills until it commits.
func StagingDir(w manifest.WriteID) string { return fmt.Sprintf("%s%07d", StagingPrefix, w) }

// CompactionDir is the directory, in the table's root, that holds a compaction's
// output until it is published.
func CompactionDir(id int64) string { return fmt.Sprintf("%s%07d", CompactionPrefix, id) }

// WriterOf returns the write that would have made a file or directory of that
// name in a table's or partition's directory. Another system's file can have
// such a name too.
func WriterOf(name string) (manifest.WriteID, bool) {
	if digits, ok := strings.CutPrefix(name, StagingPrefix); ok {
		w, err := strconv.ParseInt(digits, 10, 64)
		return manifest.WriteID(w), err == nil && name == StagingDir(manifest.WriteID(w))
	}
	if d, ok := ParseDirectory(name); ok {
		return d.High, d == BaseDirectory(d.High) || d.Statement != NoStatement && d == DeltaDirectory(d.Kind, d.High, d.Statement)
	}
	f, ok := ParseFileName(name)
	w := manifest.WriteID(f.copy + 1)
	return w, ok && name == classicFileName(int(f.Bucket), w)
}

// Hidden reports whether readers pass over a name.
func Hidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// MaxBuckets is the most buckets that the bucket field can tell apart.
const MaxBuckets = 1 << 12

// BucketField encodes version 1 of an event's bucket field.
func BucketField(bucket, statement int) int32 { return int32(1<<29 | bucket<<16 | statement) }

// HasStatement reports whether a bucket field has a statement other than 0.
func HasStatement(field int32) bool { return field>>29 != 0 && field&(MaxBuckets-1) != 0 }

// BucketOf returns the bucket number in a bucket field of either version.
func BucketOf(field int32) int {
	if field>>29 == 0 {
		return int(field)
	}
	return int(field >> 16 & (MaxBuckets - 1))
}

// FlushDir is the directory, in the table's root, that holds a flush's output
// until it is published.
const FlushDir = "_flush"

// CompactionMetadata is what Hive writes into the marker of a compacted base.
const CompactionMetadata = `{"thisFileVersion":"0","dataFormat":"compacted"}`

// HadoopChecksum names the file that Trino and Hive put beside each that they write on local disk.
func HadoopChecksum(name string) string { return "." + name + ".crc" }

// FinalPath is the place of a file that one write of ours makes.
func FinalPath(f *manifest.File) string {
	dir := DeltaDirectory(f.Kind, f.MaxWriteID, f.Statement)
	switch f.Kind {
	case manifest.Original:
		return path.Join(f.Partition, classicFileName(f.Bucket, f.MaxWriteID))
	case manifest.Base:
		dir = BaseDirectory(f.MaxWriteID)
	}
	return path.Join(f.Partition, dir.String(), BucketFileName(f.Bucket))
}

// IsMarker reports whether a path is that of a base's or delta's marker file.
func IsMarker(name string) bool {
	return path.Base(name) == VersionMarker || path.Base(name) == CompactionMarker
}
