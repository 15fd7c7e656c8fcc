package define

import (
	"testing"

	"acidgate/sql/types"
)

func TestComputedNumericKeepsItsScale(t *testing.T) {
	if got := SpellType(types.Rigid(types.ForColumn(types.Decimal(20, 15)))); got != "decimal(38,15)" {
		t.Errorf("got %s", got)
	}
}
