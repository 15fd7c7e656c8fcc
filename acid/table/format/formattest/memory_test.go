package formattest

import "testing"

func TestMemory(t *testing.T) { Run(t, Subject{Format: Memory{}, Rows: 200}) }
