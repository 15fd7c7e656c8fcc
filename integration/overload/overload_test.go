package overload

import "testing"

func TestCases(t *testing.T) {
	for _, c := range Cases {
		t.Run(c.Name, func(t *testing.T) {
			peak := c.Peak(t)
			t.Logf("%d MB resident", peak>>20)
			if peak > Limit*Allowance {
				t.Errorf("the server had %d MB resident, with a limit of %d MB", peak>>20, Limit>>20)
			}
		})
	}
}
