package load

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
)

// checkPages compares pages with their checksums, which the library does not.
func checkPages(ctx context.Context, data io.ReaderAt, meta *metadata.FileMetaData) error {
	pages := bufio.NewReader(nil)
	for _, group := range meta.RowGroups {
		for _, column := range group.Columns {
			chunk := column.GetMetaData()
			start := chunk.GetDataPageOffset()
			if dictionary := chunk.GetDictionaryPageOffset(); dictionary > 0 && dictionary < start {
				start = dictionary
			}
			pages.Reset(io.NewSectionReader(data, start, chunk.GetTotalCompressedSize()))
			if err := checkChunk(ctx, pages); err != nil {
				return fmt.Errorf("column %q: %w", chunk.GetPathInSchema(), err)
			}
		}
	}
	return nil
}

// checkChunk stops at a page without a checksum: a writer gives one to all, or to none.
func checkChunk(ctx context.Context, pages *bufio.Reader) error {
	const sizeField, checksumField = 3, 4
	headers := thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: pages}, nil)
	for ctx.Err() == nil {
		if _, err := pages.Peek(1); err == io.EOF {
			return nil
		}
		header, err := readNumbers(ctx, headers)
		want, summed := header[checksumField]
		if err != nil || !summed {
			return err
		}
		sum := crc32.NewIEEE()
		if _, err := io.CopyN(sum, pages, int64(header[sizeField])); err != nil {
			return err
		}
		if sum.Sum32() != uint32(want) {
			return errors.New("a page does not match its checksum")
		}
	}
	return ctx.Err()
}

// readNumbers reads a Thrift struct, and returns its 32-bit fields by their ids.
func readNumbers(ctx context.Context, in thrift.TProtocol) (map[int16]int32, error) {
	numbers := map[int16]int32{}
	_, err := in.ReadStructBegin(ctx)
	for err == nil {
		var kind thrift.TType
		var id int16
		switch _, kind, id, err = in.ReadFieldBegin(ctx); {
		case err != nil:
		case kind == thrift.STOP:
			return numbers, in.ReadStructEnd(ctx)
		case kind == thrift.I32:
			numbers[id], err = in.ReadI32(ctx)
		default:
			err = in.Skip(ctx, kind)
		}
	}
	return nil, err
}
