package forecast

import (
	"math"
	"slices"
	"time"

	"github.com/headroom-dev/headroom/analytics/calendar"
)

const (
	daysPerYear = 365.25
	// harmonics resolve a yearly shape to about two weeks. Holidays explain what is sharper.
	harmonics = 14
	// yearDays of history tell a yearly shape from a trend.
	yearDays = 350
)

// waves are the sines and cosines of the yearly shape, by day of a four-year cycle.
var waves = func() (table [4 * daysPerYear][2 * harmonics]float64) {
	for day := range table {
		for k := range harmonics {
			table[day][2*k], table[day][2*k+1] = math.Sincos(2 * math.Pi * float64((k+1)*day) / daysPerYear)
		}
	}
	return table
}()

func wavesOf(date calendar.Date) *[2 * harmonics]float64 {
	return &waves[(int(date)%len(waves)+len(waves))%len(waves)]
}

// design is all that the structural model knows before its spreads are chosen.
type design struct {
	first calendar.Date
	// values are the compressed peaks, in units of their mean.
	values []float64
	unit   float64
	// sizes are the mean value of the year around each day. Cycles and effects are in proportion to it.
	sizes []float64
	// days run on to the end of the forecast.
	days             []occasion
	yearly, monthEnd bool
	donor            *Donor
	// dip is how far a Sunday lies below a working day, as a share of the size.
	dip float64
	// effects is how many the history shows.
	effects int
}

func newDesign(s Series, days []occasion, donor *Donor) *design {
	d := &design{first: s.First, days: days, donor: donor, values: make([]float64, len(s.Peaks))}
	for i, peak := range s.Peaks {
		d.values[i] = compress(peak)
	}
	if d.unit = mean(d.values); d.unit > 0 {
		for i := range d.values {
			d.values[i] /= d.unit
		}
	}
	d.sizes = yearMeans(d.values)
	d.dip = d.weekendDip()
	d.yearly = len(s.Peaks) >= yearDays && countKnown(s.Peaks) >= yearDays/2 || donor != nil && donor.year != nil
	d.monthEnd = monthEndPattern(ordinaryDays(s, days)) != nil
	seen := map[effect]bool{}
	for _, day := range days[:len(s.Peaks)] {
		for _, t := range day.terms {
			seen[t.effect] = true
		}
	}
	d.effects = len(seen)
	return d
}

// ordinaryDays blanks the holidays and events.
func ordinaryDays(s Series, days []occasion) Series {
	peaks := slices.Clone(s.Peaks)
	for i := range peaks {
		if days[i].core {
			peaks[i] = math.NaN()
		}
	}
	return Series{s.First, peaks}
}

func yearMeans(values []float64) []float64 {
	// minSize keeps a year of zeros from erasing the effects.
	const minSize = 0.1
	sums, counts := make([]float64, len(values)+1), make([]float64, len(values)+1)
	for i, value := range values {
		sums[i+1], counts[i+1] = sums[i], counts[i]
		if known(value) {
			sums[i+1], counts[i+1] = sums[i]+value, counts[i]+1
		}
	}
	means := make([]float64, len(values))
	for i := range means {
		from := max(0, min(i-182, len(values)-365))
		to := min(from+365, len(values))
		means[i] = max(minSize, (sums[to]-sums[from])/max(1, counts[to]-counts[from]))
	}
	return means
}

func (d *design) weekendDip() float64 {
	var dips []float64
	for i := 4; i < len(d.values); i++ {
		if (d.first + calendar.Date(i)).Weekday() == time.Sunday {
			dips = append(dips, (d.values[i-4]-d.values[i])/d.sizes[i])
		}
	}
	if dip := median(dips); known(dip) {
		return dip
	}
	return 0
}

// weight is what a term's coefficient is multiplied by.
func (d *design) weight(t term, day int) float64 {
	if t.group == restGroup {
		return t.weight * d.size(day) * d.dip
	}
	return t.weight * d.size(day)
}

func (d *design) size(day int) float64 { return d.sizes[min(day, len(d.sizes)-1)] }

// withoutOccasions is the design of the days that no holiday or event is next to. It is far cheaper to filter.
func (d *design) withoutOccasions() *design {
	plain := *d
	plain.values, plain.days, plain.effects = slices.Clone(d.values), make([]occasion, len(d.values)), 0
	for i := range plain.values {
		plain.days[i].like = (d.first + calendar.Date(i)).Weekday()
		if d.days[i].core || i > 0 && d.days[i-1].core || i+1 < len(d.days) && d.days[i+1].core {
			plain.values[i] = math.NaN()
		}
	}
	return &plain
}
