// Package compact keeps tables' directories few and small: it plans
// compactions, executes them, and removes what they and other commits leave.
//
// A plan is stored before it runs, and fixes the directories that it covers.
// They hold only write ids below the table's lowest open one. Compaction keeps
// row ids and takes no lock, so readers and writers never notice it. A plan
// commits only if all its inputs are still current, and one that a crash
// interrupts is undone and then executed again.
//
// Plans come from a request, from Hive's initiator, or from Hudi's rules.
// Workers, a caller of Run, or a commit execute them.
package compact

// defaultPool is the pool of a compaction for which nothing names one.
const defaultPool = "default"
