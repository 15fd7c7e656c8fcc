package orc

import (
	"math"
	"slices"
	"strings"
	"sync"

	"acidgate/storage/orc/internal/codec"
)

// Compression is a file's codec. The format fixes the numbers.
type Compression uint8

// The codecs. LZO can be read but not written.
const (
	None Compression = iota
	Zlib
	Snappy
	LZO
	LZ4
	Zstd
)

var compressions = [...]struct {
	name string
	codec.Codec
}{
	None:   {name: "NONE"},
	Zlib:   {"ZLIB", codec.Zlib},
	Snappy: {"SNAPPY", codec.Snappy},
	LZO:    {"LZO", codec.LZO},
	LZ4:    {"LZ4", codec.LZ4},
	Zstd:   {"ZSTD", codec.Zstd},
}

// String returns the codec's name as the table property orc.compress spells it.
func (c Compression) String() string { return compressions[c].name }

func (c Compression) writable() bool {
	return c == None || int(c) < len(compressions) && compressions[c].Compress != nil
}

// ParseCompression returns the writable codec of that name, in any case.
func ParseCompression(name string) (Compression, error) {
	for i, known := range compressions {
		if c := Compression(i); strings.EqualFold(name, known.name) && c.writable() {
			return c, nil
		}
	}
	return None, causedBy(errUnsupported, "compression %q; use NONE, ZLIB, SNAPPY, LZ4 or ZSTD", name)
}

const (
	chunkHeaderSize = 3
	// maxBlockSize is the longest chunk that a header can describe.
	maxBlockSize = 1<<23 - 1
	// minCompressed is the shortest chunk worth handing to a codec.
	minCompressed = 256
	// maxBytes is the most that Arrow's 32-bit offsets can address.
	maxBytes = math.MaxInt32
)

// framing is how a file's streams are cut into compressed chunks.
type framing struct {
	compression Compression
	blockSize   int
}

var bufferPool = sync.Pool{New: func() any { return new([]byte) }}

// chunkSize returns the size, with its header, of the chunk that b starts with.
func chunkSize(b []byte) int {
	return chunkHeaderSize + (int(b[0])|int(b[1])<<8|int(b[2])<<16)>>1
}

// expandChunk appends the content of one chunk.
func (f framing) expandChunk(dst, chunk []byte) ([]byte, error) {
	if chunk[0]&1 != 0 {
		return append(dst, chunk[chunkHeaderSize:]...), nil
	}
	dst = slices.Grow(dst, f.blockSize)
	n, err := compressions[f.compression].Expand(dst[len(dst):len(dst)+f.blockSize], chunk[chunkHeaderSize:])
	if err != nil {
		return nil, corrupt("%s chunk: %v", f.compression, err)
	}
	return dst[:len(dst)+n], nil
}

// expand returns the content of a whole stream of metadata.
func (f framing) expand(raw []byte) ([]byte, error) {
	if f.compression == None {
		return raw, nil
	}
	limit := min(16<<20+1024*len(raw), maxBytes)
	buffer := bufferPool.Get().(*[]byte)
	defer bufferPool.Put(buffer)
	out := (*buffer)[:0]
	for len(raw) > 0 {
		if len(raw) < chunkHeaderSize || chunkSize(raw) > len(raw) {
			return nil, corrupt("a compressed chunk is cut short")
		}
		var err error
		if out, err = f.expandChunk(out, raw[:chunkSize(raw)]); err != nil {
			return nil, err
		}
		if len(out) > limit {
			return nil, corrupt("metadata expands to more than %d bytes", limit)
		}
		raw = raw[chunkSize(raw):]
	}
	*buffer = out
	return slices.Clone(out), nil
}

// compress appends content as it is stored: in chunks of at most a block.
func (f framing) compress(dst, content []byte) ([]byte, error) {
	if f.compression == None {
		return append(dst, content...), nil
	}
	buffer := bufferPool.Get().(*[]byte)
	defer bufferPool.Put(buffer)
	for block := range slices.Chunk(content, f.blockSize) {
		header := len(block)<<1 | 1
		if len(block) >= min(minCompressed, f.blockSize) {
			packed, err := compressions[f.compression].Compress(*buffer, block)
			if err != nil {
				return nil, err
			}
			*buffer = packed
			if len(packed) > 0 && len(packed) < len(block) {
				block, header = packed, len(packed)<<1
			}
		}
		dst = slices.Grow(dst, chunkHeaderSize+len(block))
		dst = append(append(dst, byte(header), byte(header>>8), byte(header>>16)), block...)
	}
	return dst, nil
}
