package bench

import (
	"fmt"
	"testing"
)

// Each time includes starting the command, and printing every recommendation as JSON.
func BenchmarkRecommend(b *testing.B) {
	for _, containers := range []int{2500, 10_000} {
		b.Run(fmt.Sprint(containers, " containers"), func(b *testing.B) {
			in := external(b)
			in.run(piped(usageCSV(containers, 14)), "import", "--cluster", "big")
			fresh := in.run(nil, "recommend", "--output", "json")
			b.ReportMetric(fresh.seconds, "fresh-s")
			b.ReportMetric(fresh.peakMB, "peak-MB")
			b.ReportMetric(in.run(nil, "recommend", "--output", "json").seconds, "stored-s")
			b.ReportMetric(in.run(nil, "recommend", "--top", "20").seconds, "stored-top-s")
		})
	}
}
