package meta

// txnBytes bounds the cost of one Badger transaction. Badger's own limit is 15% of a memtable.
const txnBytes = 512 << 10

func costOf(ops []op) (cost int64) {
	for _, o := range ops {
		cost += o.cost()
	}
	return cost
}

// writeAtomically makes any number of ops durable in Badger, all or none.
func (s *Store) writeAtomically(ops []op) error {
	if costOf(ops) > txnBytes {
		return s.writeStaged(ops)
	}
	return s.write(ops)
}

// write makes ops durable in one Badger transaction.
func (s *Store) write(ops []op) (err error) {
	if len(ops) == 0 {
		return nil
	}
	for i, o := range ops {
		if len(o.value) > txnBytes {
			if ops[i], err = s.writeParts(o); err != nil {
				return err
			}
		}
	}
	if err := s.awaitRoom(s.life); err != nil {
		return err
	}
	var unused []partsID
	write := func() (err error) {
		for {
			if unused, err = s.db.commit(ops); !s.running || !lostMemTable(err) || !isShortage(err) {
				return err
			}
			if err := s.outlast(s.life, err); err != nil {
				return err
			}
		}
	}
	if s.opts.Faults.Write != nil {
		err = s.opts.Faults.Write(write)
	} else {
		err = write()
	}
	for _, id := range unused {
		if err == nil {
			err = s.removeParts(spacePart.of(id), nil)
		}
	}
	return err
}
