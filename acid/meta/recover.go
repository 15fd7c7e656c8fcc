package meta

import (
	"errors"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

// load writes nothing to a store before Badger has proved to be whole, and
// removes nothing from its log before that has.
func (s *Store) load() error {
	d := s.db
	last, err := d.readMark(s.opts.Mark)
	if err != nil {
		return err
	}
	found, err := d.inspect(s.opts.Behind)
	switch {
	case err != nil:
	case s.opts.Behind:
		err, last = d.prepareBehind(s.opts.Mark, last), nil
	case found.absent() && last != nil:
		d.log.Warn("the metadata is gone, so the server starts with no tables; their files are left as they are",
			zap.String("directory", d.dir), zap.Int64("lost_version", int64(last.version)),
			zap.String("hint", "Restore a backup with gateway restore, or adopt the tables, as docs/backup.md describes."))
		err, last = RemoveMark(s.opts.Mark), nil
	}
	if err != nil {
		return err
	}
	if err := s.loadRecords(found, last); err != nil {
		return err
	}
	s.files = newLogFiles(d, found[editLogExt])
	if err := s.replayLog(); err != nil {
		return err
	}
	if err := d.checkMark(last, s.end()); err != nil {
		return err
	}
	if s.opts.Behind {
		if err := s.beginLineage(); err != nil {
			return err
		}
	}
	return s.resume()
}

// end says how far a store that is being opened goes.
func (s *Store) end() mark { return mark{s.db.seal.lineage, s.last, s.Head().Version} }

// loadRecords opens Badger, checks it, and brings it up to the present format.
func (s *Store) loadRecords(found files, last *mark) error {
	d := s.db
	if err := d.openBadger(); err != nil {
		return err
	}
	format, err := s.readFormat(formatVersion)
	if err != nil {
		return err
	}
	usedParts, err := d.loadDigests(format >= firstSealedFormat)
	if err != nil {
		return err
	}
	if format < firstLoggedFormat {
		// A migration would count as later writes.
		if err := d.checkMark(last, mark{d.seal.lineage, Position(d.seal.writes), state.Version(d.seal.version)}); err != nil {
			return err
		}
	}
	if err := s.removeParts(spacePart.key(), usedParts); err != nil {
		return err
	}
	if err := s.checkFormat(formatVersion, migrations); err != nil {
		return err
	}
	if err := s.emptyValueLogs(found[valueLogExt]); err != nil {
		return err
	}
	return s.finishStaged()
}

// replayLog loads the state of the last checkpoint, and applies the later entries.
func (s *Store) replayLog() error {
	head, err := s.LoadState()
	if err != nil {
		return err
	}
	position, err := s.readNumber(keyPosition.key())
	if err != nil {
		return err
	}
	s.head.Store(head)
	s.last, s.recent.position, s.files.lineage = Position(position), Position(position), s.db.seal.lineage
	err = s.files.recover(s.last, s.opts.Behind, func(p Position, encoded []byte) error {
		var e *Entry
		edits, err := decodeEdits(encoded, s.Head())
		if err == nil {
			e, err = s.apply(edits, encoded)
		}
		if err != nil {
			return sqlerr.New(sqlerr.DataCorrupted, "could not read entry %d of the log in metadata directory %q: %w", p, s.db.dir, err)
		}
		s.recent.add(e)
		s.noteLogged([]*Entry{e})
		return nil
	})
	s.taken, s.durable = s.last, s.last
	return err
}

// beginLineage ends a log that has lost entries, so that none of its files can pass for the next one's.
func (s *Store) beginLineage() error {
	if err := s.writeCheckpoint(false); err != nil {
		return err
	}
	if err := errors.Join(s.db.removeLogs(s.files.detach(s.last)), s.db.lock.Sync()); err != nil {
		return err
	}
	s.db.seal.lineage = newLineage()
	s.files.lineage = s.db.seal.lineage
	return s.setFormat(new(batch), formatVersion)
}

// resume starts the log's next file, and takes up the ids.
func (s *Store) resume() (err error) {
	interrupted := len(s.files.all) > 0
	if err := s.rotate(true); err != nil {
		return err
	}
	// A server that keeps crashing must not replay ever more.
	if interrupted {
		if err = s.writeCheckpoint(true); errors.Is(err, errPutOff) {
			err = s.repeatLastGroup()
		}
		if err != nil {
			return err
		}
	}
	s.files.replayed = nil
	// Only now is all that was replayed known to be on the disk.
	if s.opts.Mark != "" && !s.opts.Behind {
		if s.mark, err = s.db.openMark(s.opts.Mark, s.end()); err != nil {
			return err
		}
	}
	if s.reserved.Object, err = s.readNumber(keyObjectID.key()); err != nil {
		return err
	}
	if s.reserved.Txn, err = s.readNumber(keyTxnID.key()); err != nil {
		return err
	}
	s.lastObject.Store(s.reserved.Object)
	s.lastTxn.Store(s.reserved.Txn)
	if s.opts.Follower {
		return nil
	}
	// The transactions that held these locks ended with their process.
	var ended changeLocks
	err = s.scanSpace(spaceLock, func(id catalog.ID, _, _ []byte) error {
		ended.Released = append(ended.Released, lock.ID(id))
		return nil
	})
	if err != nil {
		return err
	}
	if len(ended.Released) > 0 {
		s.db.log.Info("released the locks of interrupted transactions", zap.Int("locks", len(ended.Released)))
	}
	e, err := s.append([]Edit{ended}, false)
	if err != nil {
		return err
	}
	return s.Await(e.Position)
}

// repeatLastGroup begins the new file with the last group that was replayed, which may not be on the disk.
func (s *Store) repeatLastGroup() error {
	group := s.files.replayed
	if group == nil {
		return nil
	}
	if err := s.checkSpace(floorBytes + int64(len(group))); err != nil {
		return err
	}
	return s.files.current.append(group)
}
