package calendar

import (
	"cmp"
	"time"

	"github.com/rickar/cal/v2"
)

var (
	blackFriday  = afterThanksgiving("Black Friday", 1)
	cyberMonday  = afterThanksgiving("Cyber Monday", 4)
	christmasEve = yearly("Christmas Eve", time.December, 24)
	newYearsEve  = yearly("New Year's Eve", time.December, 31)
	singlesDay   = yearly("Singles' Day (11.11)", time.November, 11)
	midYearSale  = yearly("Mid-Year Sale (6.18)", time.June, 18)
)

func yearly(name string, month time.Month, day int) *cal.Holiday {
	return &cal.Holiday{Name: name, Month: month, Day: day, Func: cal.CalcDayOfMonth}
}

func afterThanksgiving(name string, days int) *cal.Holiday {
	return &cal.Holiday{Name: name, Month: time.November, Weekday: time.Thursday, Offset: 4, CalcOffset: days, Func: cal.CalcWeekdayOffset}
}

func salesDays(rules ...*cal.Holiday) source {
	return func(year int) (days []Holiday) {
		for _, rule := range rules {
			day, _ := rule.Calc(year)
			days = append(days, Holiday{Date: NewDate(day.Date()), Name: rule.Name})
		}
		return days
	}
}

func daysOff(rules []*cal.Holiday) source {
	return func(year int) (days []Holiday) {
		for _, shared := range rules {
			rule := shared.Clone(nil) // Some rules write to themselves, which would carry one year into the next.
			actual, observed := rule.Calc(year)
			if actual.IsZero() {
				continue
			}
			name := cmp.Or(commonName(rule, actual), rule.Name)
			days = append(days, Holiday{Date: NewDate(actual.Date()), Name: name, DayOff: true})
			if !observed.Equal(actual) {
				days = append(days, Holiday{Date: NewDate(observed.Date()), Name: name + " (observed)", DayOff: true})
			}
		}
		return days
	}
}

// The library names a holiday in its country's language. Those that countries share get one English name,
// so that a cluster with two calendars learns one effect for Christmas.
var (
	namesByDay = map[string]string{
		"01-01": "New Year's Day", "01-06": "Epiphany", "05-01": "Labour Day", "08-15": "Assumption Day",
		"11-01": "All Saints' Day", "12-08": "Immaculate Conception", "12-24": christmasEve.Name,
		"12-25": "Christmas Day", "12-26": "Boxing Day", "12-31": newYearsEve.Name,
	}
	namesByDaysFromEaster = map[int]string{
		-3: "Maundy Thursday", -2: "Good Friday", 0: "Easter Sunday", 1: "Easter Monday",
		39: "Ascension Day", 49: "Pentecost", 50: "Whit Monday", 60: "Corpus Christi",
	}
)

func commonName(rule *cal.Holiday, day time.Time) string {
	switch {
	case rule.Month == 0 && cal.CalcEasterOffset(rule, day.Year()).Equal(day):
		name := namesByDaysFromEaster[rule.Offset]
		if rule.Julian && name != "" {
			return "Orthodox " + name
		}
		return name
	case rule.Offset == 0 && rule.Month == day.Month() && rule.Day == day.Day():
		return namesByDay[day.Format("01-02")]
	}
	return ""
}
