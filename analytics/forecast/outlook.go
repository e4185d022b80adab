package forecast

import "math"

const (
	// maxUplift is beyond any sale, and keeps a product of uplifts finite.
	maxUplift = 1000
	// upliftDoubt is the standard deviation of a user's guess, as a share of the rise that it predicts.
	upliftDoubt = 0.25
	// yearlyDoubt is the standard deviation, after a year, of changes that no history shows: launches, migrations,
	// lost customers. It is about a tenth of demand.
	yearlyDoubt = 0.04
)

// outlook is what the structural model adds to any model's forecast of an ordinary day, on the compressed scale.
type outlook struct {
	trend, holiday, spread float64
	// uplift multiplies the rest.
	uplift float64
	kind   dayKind
}

// apply turns the compressed peak of an ordinary day into the day's own.
func (o outlook) apply(ordinary float64) float64 { return max(0, ordinary+o.holiday) * o.uplift }

// outlooks describes the days that follow the first days of the history.
func (m *structural) outlooks(origin, days int) []outlook {
	m.readTo(origin)
	f, all, drift := m.filter, make([]outlook, days), 0.0
	for i := range all {
		day, size := origin+i, m.size(origin+i)
		drift += square(f.level) + square(f.slope*slopeSum(i)) + square(f.week*size)/4 +
			square(f.fast*math.Pow(fastDecay, float64(i))) + square(f.slow*math.Pow(slowDecay, float64(i)))
		row := m.ordinaryRow(day, i+1)
		trend, ordinary := f.expected(row[:trendLoadings]), f.expected(row)
		row, unseen := m.withOccasion(row, day)
		own, uplift := f.expected(row)+unseen.mean, compress(m.uplift(day))
		variance := f.variance(row) + unseen.variance + drift + m.noise(day) + square(size*yearlyDoubt*float64(i)/daysPerYear)
		variance = square(uplift)*variance + square(upliftDoubt*(uplift-1)*own)
		all[i] = outlook{m.unit * trend, m.unit * (own - ordinary), m.unit * math.Sqrt(variance), uplift, m.days[day].kind()}
	}
	return all
}
