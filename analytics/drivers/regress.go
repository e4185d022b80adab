package drivers

import (
	"math"
	"slices"

	"github.com/sajari/regression"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	// maxFolds holds out four days at a time from four weeks.
	maxFolds = 7
	// Past this variance inflation, all that tells drivers apart is how their values were rounded.
	singular = 1e6
)

// line is an intercept, and then a coefficient for each driver.
type line []float64

func (l line) at(drivers []float64) float64 {
	sum := l[0]
	for i, value := range drivers {
		sum += l[i+1] * value
	}
	return sum
}

// regress fits by least squares. It first checks that there is one answer, which the library does not.
func regress(points []Point) (line, bool) {
	if slices.Max(inflation(points)) > singular {
		return nil, false
	}
	var r regression.Regression
	for _, p := range points {
		r.Train(regression.DataPoint(p.Observed, p.Drivers))
	}
	err := r.Run()
	return r.GetCoeffs(), err == nil
}

// inflation gives each driver's variance inflation factor: the diagonal of the inverse of their correlations.
// All are infinite if a driver is constant, or follows exactly from the others.
func inflation(points []Point) []float64 {
	width := len(points[0].Drivers)
	factors := slices.Repeat([]float64{math.Inf(1)}, width)
	for i, first := range points[0].Drivers {
		if !slices.ContainsFunc(points, func(p Point) bool { return p.Drivers[i] != first }) {
			return factors
		}
	}
	values := mat.NewDense(len(points), width, nil)
	for i, p := range points {
		values.SetRow(i, p.Drivers)
	}
	var correlations, inverse mat.SymDense
	var cholesky mat.Cholesky
	stat.CorrelationMatrix(&correlations, values, nil)
	if !cholesky.Factorize(&correlations) || cholesky.InverseTo(&inverse) != nil {
		return factors
	}
	for i := range factors {
		factors[i] = inverse.At(i, i)
	}
	return factors
}

// holdOut fits again without each run of days, and measures the errors on those. Neighbouring hours
// err together, so holding out single points would flatter the fit.
func (m *Model) holdOut() (ok bool) {
	days := byDay(m.Points)
	folds := min(maxFolds, len(days))
	var missed, used float64
	for fold := range folds {
		from, to := fold*len(days)/folds, (fold+1)*len(days)/folds
		rest, ok := regress(slices.Concat(slices.Concat(days[:from], days[to:])...))
		if !ok {
			return false
		}
		m.folds = append(m.folds, rest)
		for _, p := range slices.Concat(days[from:to]...) {
			miss := p.Observed - max(0, rest.at(p.Drivers))
			missed, used = missed+math.Abs(miss), used+p.Observed
			m.scatter, m.level = m.scatter+miss*miss, m.level+p.Observed*p.Observed
		}
	}
	count := float64(len(m.Points))
	m.scatter, m.level = math.Sqrt(m.scatter/count), math.Sqrt(m.level/count)
	if used > 0 {
		m.HeldOutError = missed / used
	}
	return true
}
