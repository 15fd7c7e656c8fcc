package transactions

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"acidgate/integration/harness"
)

var (
	rounds = flag.Int("rounds", 0, "how many times the bank's server is killed, in place of a few")
	seed   = flag.Uint64("seed", 1, "the seed of the bank's transfers, and of the moments at which they are interrupted")
)

const (
	// mostCommits bounds the commits that a round waits for.
	mostCommits = 30
	// foldEvery is the number of rounds after which the tables are rewritten, to keep their files few.
	foldEvery = 3
)

func TestBankSurvivesKills(t *testing.T) {
	runRounds(t, cmp.Or(*rounds, 20), mixed, kill)
}

// make kills runs this one for longer.
//
// After each start the tables write directories for a burst, and then buffer. Of
// four kills, one comes about that switch, one soon after it, and two among flushes.
func TestBankSurvivesKillsUnderAuto(t *testing.T) {
	runRounds(t, cmp.Or(*rounds, 4), automatic, kill)
}

func kill(t *testing.T, server *harness.Server, random *rand.Rand) {
	if server.Kill(); random.IntN(2) == 0 {
		killDuringRecovery(t, server.Dir, time.Duration(random.Int64N(int64(100*time.Millisecond))))
	}
}

func TestBankSurvivesShutdowns(t *testing.T) {
	runRounds(t, 3, mixed, func(_ *testing.T, server *harness.Server, _ *rand.Rand) { server.Stop() })
}

// awaitBuffering holds the end of a round back until the tables have got far enough.
func awaitBuffering(t *testing.T, server *harness.Server, round int, random *rand.Rand) {
	if round%4 == 1 {
		return
	}
	harness.Eventually(t, "the tables to buffer", func() bool {
		commits, flushes := server.Buffered()
		return commits > 0 && (round%4 == 2 || flushes > 0) || t.Failed()
	})
	if round%4 == 0 {
		// Any moment between two flushes.
		time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
	}
}

func runRounds(t *testing.T, rounds int, m modes, stop func(*testing.T, *harness.Server, *rand.Rand)) {
	// Compactions run beside the transfers, and are interrupted with them.
	server := harness.Start(t, append([]string{"--set", "hive.compactor.check.interval=200ms"}, harness.WithMetrics...)...)
	b, random := openBank(t, server.URL, m), rand.New(rand.NewPCG(*seed, 0))
	for round := 1; round <= rounds; round++ {
		commits := 1 + random.Int64N(mostCommits)
		if m == automatic {
			commits += harness.Burst - mostCommits/2
			b.linger = func() { awaitBuffering(t, server, round, random) }
		}
		if b.work(random, commits, func() { stop(t, server, random) }); t.Failed() {
			t.Fatalf("that was round %d", round)
		}
		server.Restart()
		c := connect(t, server.URL())
		c.expect("SELECT count(*) FROM sys.locks WHERE type = 'SHARED_WRITE'", "0")
		b.reconcile(c, round)
		if round%foldEvery == 0 {
			b.fold(c)
		}
		_ = c.Close(t.Context())
	}
	b.close(server.Dir)
}

func killDuringRecovery(t *testing.T, dir string, after time.Duration) {
	cmd := harness.Command(t, "serve", "--data", dir, "--listen", "127.0.0.1:0")
	var log strings.Builder
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	time.Sleep(after)
	_ = cmd.Process.Kill()
	if _ = cmd.Wait(); cmd.ProcessState.Exited() {
		t.Fatalf("the server did not recover: %v\n%s", cmd.ProcessState, log.String())
	}
}
