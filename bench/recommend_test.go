package bench

import (
	"fmt"
	"testing"
)

// Each time is a whole command. The first computes and stores every recommendation, and shows twenty.
func BenchmarkRecommend(b *testing.B) {
	for _, containers := range []int{2500, 10_000} {
		b.Run(fmt.Sprint(containers, " containers"), func(b *testing.B) {
			in := external(b)
			in.run(piped(usageCSV(containers, 14)), "import", "--cluster", "big")
			in.rest()
			fresh := in.run(nil, "recommend", "--top", "20")
			b.ReportMetric(fresh.seconds, "fresh-s")
			b.ReportMetric(fresh.peakMB, "peak-MB")
			b.ReportMetric(in.run(nil, "recommend", "--output", "json").seconds, "stored-all-as-json-s")
			b.ReportMetric(in.run(nil, "recommend", "--top", "20").seconds, "stored-s")
		})
	}
}
