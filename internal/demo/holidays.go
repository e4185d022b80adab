package demo

import "time"

// holiday is a run of days on which shoppers behave differently.
type holiday struct {
	// date is the holiday's day of the year.
	date func(year int) int
	// factors multiply the traffic of consecutive days, the first of them daysBefore the date.
	daysBefore int
	factors    []float64
}

var (
	// Black Friday follows the fourth Thursday of November. Cyber Monday is three days after it.
	blackFriday = holiday{
		func(year int) int { return nthWeekday(year, time.November, time.Thursday, 4) + 1 },
		4, []float64{1.08, 1.12, 1.18, 1.30, 1.90, 1.40, 1.30, 1.55, 1.25, 1.12},
	}
	// Gift buying builds until the last delivery date, and the sales open on the 26th.
	christmas = holiday{
		func(year int) int { return dayOfYear(year, time.December, 25) },
		18, []float64{
			1.10, 1.12, 1.14, 1.17, 1.20, 1.22, 1.25, 1.28, 1.30, 1.33, 1.35, 1.38, 1.35, 1.30, 1.20, 1.10, 0.95, 0.70,
			0.55, 1.35, 1.20, 1.10, 1.00, 0.90, 0.65,
		},
	}
	newYear    = holiday{func(int) int { return 1 }, 0, []float64{0.75, 1.10, 1.05}}
	summerSale = holiday{
		func(year int) int { return nthWeekday(year, time.July, time.Tuesday, 2) },
		1, []float64{1.10, 1.50, 1.40, 1.15},
	}

	holidays = []holiday{blackFriday, christmas, newYear, summerSale}
)

// holidayFactor is the day's traffic over what it would have been with no holiday.
func holidayFactor(day time.Time) float64 {
	factor, year, today := 1.0, day.Year(), day.YearDay()
	for _, h := range holidays {
		if i := today - h.date(year) + h.daysBefore; i >= 0 && i < len(h.factors) {
			factor *= h.factors[i]
		}
	}
	return factor
}

// isDayOff reports whether the retailer's offices are closed.
func isDayOff(t time.Time) bool {
	_, month, day := t.Date()
	return t.Weekday() == time.Saturday || t.Weekday() == time.Sunday ||
		month == time.December && day >= 24 && day <= 26 || month == time.January && day == 1
}

func dayOfYear(year int, month time.Month, day int) int {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).YearDay()
}

// nthWeekday returns the day of the year of, say, a month's fourth Thursday.
func nthWeekday(year int, month time.Month, weekday time.Weekday, n int) int {
	first := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	return first.YearDay() + int(weekday-first.Weekday()+7)%7 + 7*(n-1)
}
