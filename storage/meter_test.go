package storage

import (
	"context"
	"errors"
	"io"
	"testing"
)

// failingStore fails each listing and each write with its error.
type failingStore struct {
	Store
	Writer
	err *error
}

func (s failingStore) List(context.Context, string) ([]Entry, error)  { return nil, *s.err }
func (s failingStore) Create(context.Context, string) (Writer, error) { return s, nil }
func (s failingStore) Write([]byte) (int, error)                      { return 2, *s.err }
func (s failingStore) Close() error                                   { return *s.err }

func TestMeterCountsFailures(t *testing.T) {
	var meter Meter
	var failure error
	store, err := meter.Wrap(map[string]Opener{"x": func(context.Context, Location, map[string]string) (Store, error) {
		return failingStore{err: &failure}, nil
	}})["x"](t.Context(), Location{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, failure = range []error{nil, ErrNotFound, context.Canceled, ErrUnavailable, Failure("list", "x", io.EOF)} {
		if _, err := store.List(t.Context(), ""); !errors.Is(err, failure) {
			t.Errorf("got %v, want %v", err, failure)
		}
	}
	w, _ := store.Create(t.Context(), "f")
	if _, err := w.Write([]byte("abc")); err == nil || w.Close() == nil {
		t.Error("a failure was lost")
	}
	list, write := &meter.Usage()["x"][OpList], &meter.Usage()["x"][OpWrite]
	got := [...]int64{list.Calls.Load(), list.Failures.Load(), write.Calls.Load(), write.Failures.Load(), write.Bytes.Load()}
	if want := [...]int64{5, 2, 1, 1, 2}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

type reopeningStore struct{ failingStore }

func (s reopeningStore) Reopen(map[string]string) (Store, error) { return s, nil }

func TestMeterCountsAReopenedStore(t *testing.T) {
	var usage Usage
	plain := failingStore{err: new(error)}
	if _, ok := metered(plain, &usage).(Reopener); ok {
		t.Error("a store that cannot be reopened says that it can")
	}
	store := metered(reopeningStore{plain}, &usage)
	for range 2 {
		reopener, ok := store.(Reopener)
		if !ok {
			t.Fatal("the store can no longer be reopened")
		}
		store, _ = reopener.Reopen(nil)
	}
	if _, err := store.List(t.Context(), ""); err != nil || usage[OpList].Calls.Load() != 1 {
		t.Errorf("counted %d listings: %v", usage[OpList].Calls.Load(), err)
	}
}
