package fleet

import "regexp"

// NamedSeries is a series that a user has imported: a cluster's or a pool's older history, or a business driver.
type NamedSeries struct {
	// Pool is empty for the whole cluster.
	Name, Pool string
	Hourly
	Imported Time
}

// IsHistory reports whether the series is past use, in millicores or bytes. Any other is a driver.
func (s NamedSeries) IsHistory() bool { return s.Name == "cpu" || s.Name == "memory" }

var seriesName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,62}$`)

// CheckSeriesName refuses a name that could not be typed on a command line as it is.
func CheckSeriesName(name string) error {
	if !seriesName.MatchString(name) {
		return Errorf(Invalid, "%.80q is not a series name: use up to 63 letters, digits and . _ -, starting with a letter or digit", name)
	}
	return nil
}
