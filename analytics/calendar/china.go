package calendar

import (
	"slices"
	"time"

	"github.com/6tail/lunar-go/HolidayUtil"
	lunar "github.com/6tail/lunar-go/calendar"
)

const (
	newYear        = "New Year's Day"
	springFestival = "Spring Festival"
	qingming       = "Qingming Festival"
	labourDay      = "Labour Day"
	dragonBoat     = "Dragon Boat Festival"
	midAutumn      = "Mid-Autumn Festival"
	nationalDay    = "National Day"
	makeUpDay      = "Make-up working day"
)

var chineseNames = map[string]string{
	"元旦节": newYear, "春节": springFestival, "清明节": qingming, "劳动节": labourDay, "端午节": dragonBoat,
	"中秋节": midAutumn, "国庆节": nationalDay, "国庆中秋": nationalDay, "抗战胜利日": "Victory Day",
}

// missingMakeUpDays were announced, but are not in the library.
var missingMakeUpDays = []Date{NewDate(2013, time.April, 7), NewDate(2013, time.October, 12)}

// china lists the days that the State Council has announced for a year, or else an estimate of them.
func china(year int) []Holiday {
	if HolidayUtil.GetHolidayByYmd(year, 10, 1) == nil {
		return estimateChina(year)
	}
	var days []Holiday
	for date := NewDate(year, time.January, 1); date < NewDate(year+1, time.January, 1); date++ {
		switch announced := HolidayUtil.GetHoliday(date.String()); {
		case slices.Contains(missingMakeUpDays, date), announced != nil && announced.IsWork() && date.weekend():
			days = append(days, Holiday{Date: date, Name: makeUpDay, Workday: true})
		case announced != nil && !announced.IsWork():
			days = append(days, Holiday{Date: date, Name: chineseNames[announced.GetName()], DayOff: true})
		}
	}
	return days
}

// A recess is a run of days off. The law grants some of them, and its other weekdays are made up at weekends.
type recess struct {
	name        string
	first, last Date
	granted     int
}

// estimateChina follows the pattern of the announcements since 2025.
func estimateChina(year int) []Holiday {
	spring := lunar.NewLunarFromYmd(year, 1, 1)
	eve, may, october := solar(spring.GetSolar())-1, NewDate(year, time.May, 1), NewDate(year, time.October, 1)
	recesses := []recess{
		longWeekend(newYear, NewDate(year, time.January, 1)),
		{springFestival, eve, eve + 7, 4},
		longWeekend(qingming, solar(spring.GetJieQiTable()["清明"])),
		{labourDay, may, may + 4, 2},
		longWeekend(dragonBoat, solar(lunar.NewLunarFromYmd(year, 5, 5).GetSolar())),
	}
	if moon := solar(lunar.NewLunarFromYmd(year, 8, 15).GetSolar()); moon >= october-2 {
		first := min(moon, october)
		recesses = append(recesses, recess{nationalDay, first, first + 7, 4})
	} else {
		recesses = append(recesses, longWeekend(midAutumn, moon), recess{nationalDay, october, october + 6, 3})
	}

	var days []Holiday
	for i := range recesses {
		r := &recesses[i]
		if r.first.Weekday() == time.Monday {
			r.first--
		}
		for date := r.first; date <= r.last; date++ {
			days = append(days, Holiday{Date: date, Name: r.name, DayOff: true})
		}
	}
	for _, r := range recesses {
		days = r.makeUp(days)
	}
	return days
}

// makeUp adds the free weekend days nearest to the recess as working days, one for each day that it owes.
func (r recess) makeUp(days []Holiday) []Holiday {
	owed := -r.granted
	for date := r.first; date <= r.last; date++ {
		if !date.weekend() {
			owed++
		}
	}
	for distance := Date(1); owed > 0; distance++ {
		for _, date := range []Date{r.first - distance, r.last + distance} {
			if owed > 0 && date.weekend() && !slices.ContainsFunc(days, func(h Holiday) bool { return h.Date == date }) {
				days = append(days, Holiday{Date: date, Name: makeUpDay, Workday: true})
				owed--
			}
		}
	}
	return days
}

// longWeekend joins a one-day holiday to the nearest weekend. A Wednesday stands alone.
func longWeekend(name string, day Date) recess {
	if day.Weekday() == time.Wednesday {
		return recess{name, day, day, 1}
	}
	first := day - map[time.Weekday]Date{time.Sunday: 1, time.Monday: 2, time.Tuesday: 2}[day.Weekday()]
	return recess{name, first, first + 2, 1}
}

func solar(day *lunar.Solar) Date {
	return NewDate(day.GetYear(), time.Month(day.GetMonth()), day.GetDay())
}
