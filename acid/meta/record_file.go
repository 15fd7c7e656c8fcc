package meta

import (
	"encoding/json"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// fileRecord is an entry of a file list.
type fileRecord struct {
	Path               string                   `json:"path"`
	Partition          string                   `json:"partition,omitempty"`
	Kind               manifest.Kind            `json:"kind"`
	Bucket             int                      `json:"bucket,omitempty"`
	MinWriteID         manifest.WriteID         `json:"min_write_id,omitempty"`
	MaxWriteID         manifest.WriteID         `json:"max_write_id,omitempty"`
	Statement          int                      `json:"statement,omitempty"`
	Rows               int64                    `json:"rows"`
	Size               int64                    `json:"size"`
	Checksums          []byte                   `json:"crc32c,omitempty"`
	Ranges             []rangeRecord            `json:"ranges,omitempty"`
	Sequence           *rowSequenceRecord       `json:"sequence,omitempty"`
	Compacted          bool                     `json:"compacted,omitempty"`
	Commits            []byte                   `json:"commits,omitempty"`
	Plain              bool                     `json:"plain,omitempty"`
	Streaming          bool                     `json:"streaming,omitempty"`
	Fields             map[catalog.ColumnID]int `json:"fields,omitempty"`
	Shape              catalog.Shape            `json:"shape,omitempty"`
	Audited            bool                     `json:"audited,omitempty"`
	Misindexed         []catalog.ColumnID       `json:"misindexed,omitempty"`
	StatementBits      bool                     `json:"statement_bits,omitempty"`
	CrossBucketDeletes bool                     `json:"stray_deletes,omitempty"`
	Aborted            []manifest.WriteID       `json:"aborted,omitempty"`
	Leftovers          []string                 `json:"leftovers,omitempty"`
}

type rangeRecord struct {
	Column    catalog.ColumnID `json:"column"`
	Order     string           `json:"order"`
	Min       []byte           `json:"min,omitempty"`
	Max       []byte           `json:"max,omitempty"`
	Nulls     bool             `json:"nulls,omitempty"`
	OnlyNulls bool             `json:"only_nulls,omitempty"`
}

type rowSequenceRecord struct {
	Bucket   int32 `json:"bucket"`
	FirstRow int64 `json:"first_row,omitempty"`
}

func recordOfFile(f *manifest.File) *fileRecord {
	return &fileRecord{
		Path: f.Path, Partition: f.Partition, Kind: f.Kind, Bucket: f.Bucket, MinWriteID: f.MinWriteID, MaxWriteID: f.MaxWriteID,
		Statement: f.Statement, Rows: f.Rows, Size: f.Size, Checksums: f.Checksums,
		Ranges: each(f.Ranges, func(r manifest.Range) rangeRecord { return rangeRecord(r) }), Sequence: (*rowSequenceRecord)(f.Sequence),
		Compacted: f.Compacted, Commits: f.Commits, Plain: f.Plain, Streaming: f.Streaming, Fields: f.Fields, Shape: f.Shape,
		Audited: f.Audited, Misindexed: f.Misindexed, StatementBits: f.StatementBits, CrossBucketDeletes: f.CrossBucketDeletes,
		Aborted: f.Aborted, Leftovers: f.Leftovers,
	}
}

func (f *fileRecord) live() *manifest.File {
	return &manifest.File{
		Path: f.Path, Partition: f.Partition, Kind: f.Kind, Bucket: f.Bucket, MinWriteID: f.MinWriteID, MaxWriteID: f.MaxWriteID,
		Statement: f.Statement, Rows: f.Rows, Size: f.Size, Checksums: f.Checksums,
		Ranges: each(f.Ranges, func(r rangeRecord) manifest.Range { return manifest.Range(r) }), Sequence: (*manifest.Sequence)(f.Sequence),
		Compacted: f.Compacted, Commits: f.Commits, Plain: f.Plain, Streaming: f.Streaming, Fields: f.Fields, Shape: f.Shape,
		Audited: f.Audited, Misindexed: f.Misindexed, StatementBits: f.StatementBits, CrossBucketDeletes: f.CrossBucketDeletes,
		Aborted: f.Aborted, Leftovers: f.Leftovers,
	}
}

// pastFileRecord is an entry with the versions that added and removed it. As the
// value of a key it is those two numbers, and then the entry.
type pastFileRecord struct {
	Added   state.Version `json:"added"`
	Removed state.Version `json:"removed"`
	Entry   *fileRecord   `json:"entry"`
}

func recordOfPastFile(f state.File) pastFileRecord {
	return pastFileRecord{f.Added, f.Removed, recordOfFile(f.File)}
}

func parseFile(value []byte) (f state.File, err error) {
	if f.Added, f.Removed, err = parseLifetime(value); err != nil {
		return f, err
	}
	var record fileRecord
	err = json.Unmarshal(value[2*numberSize:], &record)
	f.File = record.live()
	return f, err
}
