package compact

import (
	"slices"
	"time"

	"acidgate/acid/meta"
	"acidgate/acid/state"
)

// ID names a compaction. It is never reused.
type ID int64

// Type is a kind of compaction.
type Type string

// The types.
const (
	// Minor merges deltas into one delta and one delete delta.
	Minor Type = "MINOR"
	// Major merges everything into a base.
	Major Type = "MAJOR"
)

// State is how far a compaction has come.
type State string

// The states, as Hive spells them.
const (
	Initiated State = "initiated"
	Working   State = "working"
	// ReadyForCleaning has committed, and its inputs are still there.
	ReadyForCleaning State = "ready for cleaning"
	Succeeded        State = "succeeded"
	Failed           State = "failed"
	// NotInitiated says that the initiator has given up on a partition.
	NotInitiated State = "did not initiate"
	// Refused was overtaken by an overwrite, a drop or a wider plan.
	Refused State = "refused"
	Aborted State = "aborted"
)

// keepPlans is how many completed plans of Hudi's a table keeps on record,
// which is show_compaction's default limit.
const keepPlans = 20

// job is a compaction, and what this process knows of it.
type job struct {
	meta.Compaction
	// id, kind and ledger never change, so they are read without the lock.
	id     ID
	kind   Type
	ledger *ledger
	queued bool
	// dropsDead is for write.MergeSpec. A plan that outlasts a restart goes without.
	dropsDead bool
	// attempt is the execution under way, if any.
	attempt *attempt
	// failure is why the last attempt failed.
	failure error
	// failed is when it last met a shortage, and retryPause how long the next attempt waits.
	failed     time.Time
	retryPause time.Duration
	// checked is a version in which its inputs were current, or 0.
	checked state.Version
	// patience is how long the next attempt waits for readers that list the table.
	patience time.Duration
}

func (j *job) state() State { return State(j.State) }

func (j *job) pending() bool { return j.state() == Initiated || j.state() == Working }

func (j *job) completed() bool { return j.state() == ReadyForCleaning || j.state() == Succeeded }

// series is the compactions that are kept on record together: a table's plans
// by Hudi's rules, or the others of one partition.
type series struct {
	hudi      bool
	partition string
}

func (j *job) series() series {
	if j.Hudi {
		return series{hudi: true}
	}
	return series{partition: j.Parts[0].Partition}
}

// ended returns a record as it is once its compaction has ended.
func ended(record meta.Compaction, outcome State, at time.Time) meta.Compaction {
	record.State, record.Ended, record.Error = string(outcome), at.UTC(), ""
	record.Shortage = record.Shortage && outcome == Failed
	record.Parts = slices.Clone(record.Parts)
	for i := range record.Parts {
		record.Parts[i].Inputs = nil
	}
	return record
}
