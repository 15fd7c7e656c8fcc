package bench

import (
	"fmt"
	"testing"

	"acidgate/integration/overload"
)

// BenchmarkOverload gives the peak of resident memory under each load of package overload.
func BenchmarkOverload(b *testing.B) {
	megabytes := func(bytes int64) figure { return figure{float64(bytes), fmt.Sprintf("%d MB", bytes>>20)} }
	for _, c := range overload.Cases {
		b.Run(c.Name, func(b *testing.B) {
			report(b, c.Name+": peak resident memory", megabytes(c.Peak(b)), "`memory.limit`", megabytes(overload.Limit), target{atMost: overload.Allowance})
		})
	}
}
