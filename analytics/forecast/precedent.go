package forecast

import "maps"

const (
	// A day that went this many times above the weeks around it was no accident.
	clearPeak = 1.3
	// The ordinary days this near to an occasion show what it rose from.
	precedentReach = 21
	// The share of the way from the model's median to a plain repeat that a forecast is moved.
	precedentTrust = 0.75
)

// precedents returns, for each occasion that was a clear peak every time, the least of those peaks as a multiple of ordinary days.
func precedents(peaks, ordinary Series, days []occasion) map[effect]float64 {
	least := map[effect]float64{}
	for i, peak := range peaks.Peaks {
		if !days[i].core || !known(peak) {
			continue
		}
		usual := median(ordinary.Peaks[max(0, i-precedentReach):min(len(ordinary.Peaks), i+precedentReach+1)])
		if !known(usual) || usual <= 0 {
			continue
		}
		if before, seen := least[days[i].lead]; !seen || peak/usual < before {
			least[days[i].lead] = peak / usual
		}
	}
	maps.DeleteFunc(least, func(_ effect, multiple float64) bool { return multiple < clearPeak })
	return least
}

// honourPrecedents raises the days that the model expects to fall short of every time before. Shrinking a holiday
// toward the others is right on average, but would halve the one great sale of a year that has been seen only once.
func honourPrecedents(forecast []Day, days []occasion, least map[effect]float64) {
	ordinary := make([]float64, len(forecast))
	for i, day := range forecast {
		ordinary[i] = day.Trend + day.Cycle
	}
	for i := range forecast {
		multiple, peaked := least[days[i].lead]
		if !peaked || !days[i].core {
			continue
		}
		week := max(0, min(i-3, len(forecast)-7))
		repeat := min(multiple, maxUplift) * median(ordinary[week:min(len(forecast), week+7)])
		if day, rise := &forecast[i], precedentTrust*(repeat-forecast[i].P50); rise > 0 {
			day.P50, day.Holiday, day.P95 = day.P50+rise, day.Holiday+rise, day.P95+rise
		}
	}
}
