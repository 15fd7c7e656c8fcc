package exec

// checkpoint writes what rests in write buffers to the tables' files.
func (x *execution) checkpoint() (*Result, error) {
	return done("CHECKPOINT"), x.gateway.warehouse.Checkpoint(x.ctx)
}
