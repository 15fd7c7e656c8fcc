// Package backup writes one version of a running warehouse to an archive, and
// restores a data directory from one.
//
// A restore checks the whole archive before it changes anything, removes no
// file of a table, and can be run again if it is interrupted. docs/backup.md
// describes both, and the format.
package backup

// An archive is a tar file with these entries, in this order:
//
//	manifest.json    a Manifest
//	meta/N           chunks of records
//	tables/ID/PATH   the files of tables, if it has data
//	sha256           the SHA-256 of all bytes before this entry's content

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/storage"
)

// formatVersion is the layout of the archives that this release writes.
const formatVersion = 1

const (
	manifestName = "manifest.json"
	metaPrefix   = "meta/"
	tablesPrefix = "tables/"
	sumName      = "sha256"

	sumBytes         = 2*sha256.Size + 1
	maxManifestBytes = 64 << 20
	// endBytes is what follows the sum: its padding, and two blocks of zeros.
	endBytes    = 3*512 - sumBytes
	bufferBytes = 256 << 10
)

// Manifest says what an archive holds.
type Manifest struct {
	Format         int `json:"backup_format"`
	MetadataFormat int `json:"metadata_format"`
	// Secrets says that some definition has a secret, which takes the key to read.
	Secrets bool `json:"secrets"`
	meta.Hold
}

type archiveWriter struct {
	buffer *bufio.Writer
	sum    hash.Hash
	tar    *tar.Writer
	time   time.Time
}

func newArchiveWriter(out io.Writer, instant time.Time) *archiveWriter {
	w := &archiveWriter{buffer: bufio.NewWriterSize(out, bufferBytes), sum: sha256.New(), time: instant.Truncate(time.Second)}
	w.tar = tar.NewWriter(io.MultiWriter(w.buffer, w.sum))
	return w
}

// begin starts an entry, whose content goes to w.tar.
func (w *archiveWriter) begin(name string, size int64) error {
	return w.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o600, ModTime: w.time})
}

func (w *archiveWriter) add(name string, content []byte) error {
	err := w.begin(name, int64(len(content)))
	if err == nil {
		_, err = w.tar.Write(content)
	}
	return err
}

func (w *archiveWriter) finish() error {
	if err := w.begin(sumName, sumBytes); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w.tar, "%x\n", w.sum.Sum(nil)); err != nil {
		return err
	}
	if err := w.tar.Close(); err != nil {
		return err
	}
	return w.buffer.Flush()
}

// visitor takes the entries of an archive. Either function may be nil.
type visitor struct {
	records func(chunk []byte) error
	file    func(table catalog.ID, path string, content io.Reader) error
}

// errEnough is for a visitor that wants no more.
var errEnough = errors.New("enough")

func damaged(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return errors.New("the backup is cut short")
	}
	return fmt.Errorf("the backup is damaged: %w", cause)
}

// Verify reads an archive to its end. It fails unless that is whole, and of a format that this release reads.
func Verify(ctx context.Context, in io.Reader) (*Manifest, error) { return read(ctx, in, visitor{}) }

func read(ctx context.Context, in io.Reader, visit visitor) (*Manifest, error) {
	buffer, sum := bufio.NewReaderSize(in, bufferBytes), sha256.New()
	entries := tar.NewReader(io.TeeReader(buffer, sum))
	manifest, err := readManifest(entries)
	for err == nil {
		var header *tar.Header
		switch header, err = entries.Next(); {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case err != nil:
			err = damaged(err)
		case header.Name == sumName && header.Size == sumBytes:
			return manifest, checkEnd(buffer, fmt.Appendf(nil, "%x\n", sum.Sum(nil)))
		default:
			err = visit.entry(header, entries)
		}
	}
	return nil, err
}

func readManifest(entries *tar.Reader) (*Manifest, error) {
	header, err := entries.Next()
	if err != nil || header.Name != manifestName || header.Size > maxManifestBytes {
		return nil, errors.New("it is not a backup that gateway backup wrote, or its start is damaged")
	}
	content, err := io.ReadAll(entries)
	if err != nil {
		return nil, damaged(err)
	}
	// A newer format may give other fields other types.
	m := new(Manifest)
	err = json.Unmarshal(content, m)
	const newer = "the backup has %s format %d, and this release reads only up to %d; use the release that wrote it, or a later one"
	switch {
	case m.Format > formatVersion:
		return nil, fmt.Errorf(newer, "archive", m.Format, formatVersion)
	case m.MetadataFormat > meta.FormatVersion:
		return nil, fmt.Errorf(newer, "metadata", m.MetadataFormat, meta.FormatVersion)
	case err != nil:
		return nil, damaged(err)
	case m.Format < 1:
		return nil, errors.New("it is not a backup that gateway backup wrote")
	}
	return m, nil
}

func (v visitor) entry(header *tar.Header, content io.Reader) error {
	rest, isFile := strings.CutPrefix(header.Name, tablesPrefix)
	number, path, _ := strings.Cut(rest, "/")
	id, err := strconv.ParseUint(number, 10, 64)
	isChunk := strings.HasPrefix(header.Name, metaPrefix) && header.Size <= meta.MaxChunkBytes
	switch {
	case header.Typeflag != tar.TypeReg, storage.CheckPath(header.Name) != nil, !isChunk && (!isFile || err != nil || path == ""):
		return damaged(fmt.Errorf("no backup has an entry such as %q", header.Name))
	case isFile && v.file != nil:
		return v.file(catalog.ID(id), path, content)
	case isChunk && v.records != nil:
		chunk, err := io.ReadAll(content)
		if err != nil {
			return damaged(err)
		}
		return v.records(chunk)
	}
	return nil
}

// checkEnd reads all that follows the last entry's header.
func checkEnd(rest io.Reader, sum []byte) error {
	end, err := io.ReadAll(io.LimitReader(rest, sumBytes+endBytes+1))
	switch {
	case err != nil:
		return damaged(err)
	case len(end) < sumBytes+endBytes:
		return damaged(io.ErrUnexpectedEOF)
	case !bytes.HasPrefix(end, sum):
		return damaged(errors.New("it does not match its checksum"))
	case !bytes.Equal(end[sumBytes:], make([]byte, endBytes)):
		return damaged(errors.New("other bytes follow its checksum"))
	}
	return nil
}
