package hms

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

const patience = 5 * time.Second

// took returns how long a call takes on the bubble's clock.
func took(call func()) time.Duration {
	start := time.Now()
	call()
	return time.Since(start)
}

func enter(t *testing.T, g *Gate, yields bool) func() {
	leave, err := g.Enter(t.Context(), 1, yields)
	if err != nil {
		t.Error(err)
	}
	return leave
}

func TestAJobMakesAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(0)
		time.AfterFunc(2*time.Second, enter(t, g, true))
		go func() {
			done, err := g.Quiet(t.Context(), 1, patience)
			if n, _ := g.Readers(1); err != nil || n > 0 {
				t.Errorf("got %v with %d readers inside", err, n)
			}
			time.AfterFunc(10*time.Second, done)
		}()
		synctest.Wait()
		if d := took(func() { enter(t, g, false)() }); d != 0 {
			t.Errorf("a reader that does not yield waited %s", d)
		}
		if d := took(func() { enter(t, g, true)() }); d != 12*time.Second {
			t.Errorf("a new reader waited %s, want until the job was done", d)
		}
		if len(g.tables) > 0 {
			t.Errorf("the gate keeps %v", g.tables)
		}
	})
}

func TestReadersAreHeldBackForABoundedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(0)
		defer enter(t, g, true)()
		// The second attempt knows that waiting for that reader is no use.
		for _, want := range []time.Duration{patience, 0} {
			failed := make(chan error)
			go func() {
				_, err := g.Quiet(t.Context(), 1, patience)
				failed <- err
			}()
			synctest.Wait()
			if d := took(func() { enter(t, g, true)() }); d != want {
				t.Errorf("a new reader waited %s, want %s", d, want)
			}
			if err := <-failed; !errors.Is(err, ErrListed) {
				t.Errorf("the job got %v", err)
			}
		}
	})
}

func TestAShownLocationIsExpectedForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(patience)
		g.Shown("a")
		time.Sleep(time.Second)
		if g.Shown("a"); !g.Expected("a") || g.Expected("b") {
			t.Error("the wrong location is expected")
		}
		if d := took(func() { <-g.Left() }); d != patience || g.Expected("a") {
			t.Errorf("after %s, a reader is expected: %v", d, g.Expected("a"))
		}
	})
}
