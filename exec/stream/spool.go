package stream

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"sync/atomic"
	"syscall"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// ResultMemory is how many bytes of a held result stay in memory.
const ResultMemory = 8 << 20

// All spools together keep at most sharedMemory, besides the first ownMemory of each.
const sharedMemory, ownMemory = 32 << 20, 16 << 10

var sharedInUse, sharedWithheld atomic.Int64

// Squeeze has all spools share up to that many bytes less, until the next call. They keep a quarter.
func Squeeze(bytes int64) { sharedWithheld.Store(min(bytes, sharedMemory/4*3)) }

// SharedBytes returns how much of their shared memory all spools have.
func SharedBytes() int64 { return sharedInUse.Load() }

// Spool holds rows back: until their statement can no longer fail or start
// over, or for a cursor to return to.
type Spool struct {
	dir string
	// room is the bytes that may go to memory, and kept those that have. The rest goes to file.
	room, kept int64
	entries    []spooled
	rows       int64
	// read is how many entries Next has given.
	read int

	// file has no name, so it is gone once it is closed, even by a crash.
	file   *os.File
	size   int64
	schema *arrow.Schema
}

// spooled is one batch: in memory, or else an Arrow stream of its own in the file.
type spooled struct {
	memory *types.Batch
	// end is the number of rows up to the batch's end.
	end          int64
	offset, size int64
}

// NewSpool returns a spool that keeps room bytes in memory, and the rest in a file in dir.
func NewSpool(dir string, room int64) Spool { return Spool{dir: dir, room: room} }

// PortionBytes is about the size of a batch that Portions makes.
const PortionBytes = 256 << 10

// Portions returns a spool for a large batch whose rows are taken a few at a time. It keeps
// the batch as it is, if there is shared memory for that. If not, it has it in a file, in small batches.
func Portions(dir string, batch types.Batch) (*Spool, error) {
	s, bytes := &Spool{dir: dir}, batch.Bytes()
	if s.keep(bytes) {
		s.entries, s.rows = []spooled{{memory: &batch, end: int64(batch.Rows)}}, int64(batch.Rows)
		return s, nil
	}
	rows := int(max(int64(batch.Rows)*PortionBytes/bytes, 1))
	for from := 0; from < batch.Rows; from += rows {
		if err := s.Add(batch.Slice(from, min(from+rows, batch.Rows))); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Add appends a batch.
func (s *Spool) Add(batch types.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	entry := spooled{end: s.rows + int64(batch.Rows), offset: s.size}
	if s.kept < s.room && s.keep(batch.Bytes()) {
		// The slice may share its array with columns that are not wanted.
		entry.memory = &types.Batch{Columns: slices.Clone(batch.Columns), Rows: batch.Rows}
	} else if err := s.write(batch); err != nil {
		return spoolError(err)
	}
	entry.size = s.size - entry.offset
	s.entries, s.rows = append(s.entries, entry), entry.end
	return nil
}

// keep counts more bytes in memory, unless all spools together have too many.
func (s *Spool) keep(bytes int64) bool {
	shared := max(s.kept+bytes, ownMemory) - max(s.kept, ownMemory)
	if shared > 0 && sharedInUse.Add(shared) > sharedMemory-sharedWithheld.Load() {
		sharedInUse.Add(-shared)
		return false
	}
	s.kept += bytes
	return true
}

func (s *Spool) write(batch types.Batch) error {
	if s.file == nil {
		if err := s.create(batch); err != nil {
			return err
		}
	}
	// Arrow's writer fails on some slices of nested arrays, and on no copy.
	if slices.ContainsFunc(batch.Columns, func(column arrow.Array) bool { return len(column.Data().Children()) > 0 }) {
		all := make([]int32, batch.Rows)
		for i := range all {
			all[i] = int32(i)
		}
		batch = batch.Take(all)
	}
	buffered := bufio.NewWriter(s.file)
	writer := ipc.NewWriter(buffered, ipc.WithSchema(s.schema))
	err := writer.Write(array.NewRecord(s.schema, batch.Columns, int64(batch.Rows)))
	if err == nil {
		err = writer.Close()
	}
	if err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		s.size, err = s.file.Seek(0, io.SeekCurrent)
	}
	return err
}

func (s *Spool) create(like types.Batch) (err error) {
	if s.file, err = os.CreateTemp(s.dir, "result-"); err != nil {
		return err
	}
	fields := make([]arrow.Field, len(like.Columns))
	for i, column := range like.Columns {
		fields[i] = arrow.Field{Type: column.DataType(), Nullable: true}
	}
	s.schema = arrow.NewSchema(fields, nil)
	return os.Remove(s.file.Name())
}

// Next gives each batch once, in order.
func (s *Spool) Next() (types.Batch, error) {
	if s.read >= len(s.entries) {
		return types.Batch{}, io.EOF
	}
	entry := s.entries[s.read]
	s.entries[s.read].memory = nil
	s.read++
	return s.load(entry)
}

// Holding returns the batch with the row that has that many before it, and how many the batch has before it.
func (s *Spool) Holding(row int64) (batch types.Batch, start int64, err error) {
	entry := s.entries[sort.Search(len(s.entries), func(i int) bool { return s.entries[i].end > row })]
	batch, err = s.load(entry)
	return batch, entry.end - int64(batch.Rows), err
}

func (s *Spool) load(entry spooled) (types.Batch, error) {
	if entry.memory != nil {
		return *entry.memory, nil
	}
	reader, err := ipc.NewReader(bufio.NewReader(io.NewSectionReader(s.file, entry.offset, entry.size)))
	if err != nil {
		return types.Batch{}, spoolError(err)
	}
	if !reader.Next() {
		return types.Batch{}, spoolError(cmp.Or(reader.Err(), io.ErrUnexpectedEOF))
	}
	record := reader.Record()
	return types.Batch{Columns: record.Columns(), Rows: int(record.NumRows())}, nil
}

// Close frees the rows.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	if s.kept > ownMemory {
		sharedInUse.Add(ownMemory - s.kept)
	}
	s.file, s.entries, s.kept = nil, nil, 0
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	code := sqlerr.IOError
	if errors.Is(err, syscall.ENOSPC) {
		code = sqlerr.DiskFull
	}
	return sqlerr.New(code, "could not hold the result in a temporary file: %s", err.Error())
}
