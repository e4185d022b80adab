package table

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/ingest"
)

// column reads cells, given with | between them, as the value column of a table with semicolons.
func column[T any](cells string, opts ingest.Options, read func(*Reader) func() T) (values []T, err error) {
	r, err := Open("t.csv", strings.NewReader("pod_name;value\na;"+strings.ReplaceAll(cells, "|", "\na;")), opts, known)
	if err != nil {
		return nil, err
	}
	for cell := read(r); r.Next(); {
		values = append(values, cell())
	}
	return values, r.Err()
}

func amounts(cells string, unit *Unit, decimal ingest.Decimal) ([]float64, error) {
	return column(cells, ingest.Options{Decimal: decimal}, func(r *Reader) func() float64 {
		value := r.Amounts(r.Column("value"), unit)
		return func() float64 { return r.Amount(value) }
	})
}

func times(cells string, opts ingest.Options) ([]string, error) {
	return column(cells, opts, func(r *Reader) func() string {
		return func() string { return r.Time(r.Column("value")).String() }
	})
}

func TestAmounts(t *testing.T) {
	for _, c := range []struct {
		cells   string
		unit    *Unit
		decimal ingest.Decimal
		want    []float64
	}{
		{"0.255|0.255|255m|2.55e-1|255000000n|.255|+0.255 cores", Millicores, "", []float64{255, 255, 255, 255, 255, 255, 255}},
		{"512Mi|0.5 GiB|536,870,912|536 870 912|5.36870912E+08", Bytes, "", []float64{1 << 29, 1 << 29, 1 << 29, 1 << 29, 1 << 29}},
		{"1G|2 kB|12,34,567|-0", Bytes, "", []float64{1e9, 2000, 1234567, 0}},
		{"1,234|0,5|1.234,5", Count, "", []float64{1.234, 0.5, 1234.5}},
		{"1,234|0.5", Count, "", []float64{1234, 0.5}},
		{"1,234", Count, ingest.DecimalComma, []float64{1.234}},
		{"1,234", Count, ingest.DecimalPoint, []float64{1234}},
		{"25%|0.25|+Inf", Ratio, "", []float64{0.25, 0.25, math.Inf(1)}},
	} {
		got, err := amounts(c.cells, c.unit, c.decimal)
		require.NoError(t, err, c.cells)
		require.Equal(t, c.want, got, c.cells)
	}
}

func TestUnknownAmountsAreNotZero(t *testing.T) {
	got, err := amounts(`|NaN|null|n/a|-|\N`, Bytes, "")
	require.NoError(t, err)
	require.Len(t, got, 6)
	for _, value := range got {
		require.True(t, math.IsNaN(value))
	}
}

func TestBadAmounts(t *testing.T) {
	for cells, want := range map[string]string{
		"7|1,234":  `t.csv, line 3: value is "1,234", which may have a decimal mark or a thousands mark: pass --decimal`,
		"0.5|0,5":  `line 3: value is "0,5", which does not fit the decimal mark '.'`,
		"-1":       `value is "-1", which is negative`,
		"1.2.3":    "is not a number",
		"1 2":      "is not a number",
		"0x10":     "is not a number",
		"512m":     "is not a number such as 536870912 or 512Mi",
		"0.5|.":    "is not a number",
		"12 cores": "is not a number",
	} {
		_, err := amounts(cells, Bytes, "")
		require.ErrorContains(t, err, want, cells)
	}
}

func TestAmountsAgreeWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[0-9]{1,12}(\.[0-9]{1,12})?`).Draw(t, "number")
		want, err := strconv.ParseFloat(text+"e3", 64)
		require.NoError(t, err)
		got, err := amounts(text, Millicores, ingest.DecimalPoint)
		require.NoError(t, err)
		require.Equal(t, []float64{want}, got)
	})
}

func TestSpellingsOfOneMoment(t *testing.T) {
	berlin, err := ingest.ParseZone("Europe/Berlin")
	require.NoError(t, err)
	for _, cell := range []string{
		"2024-01-31T13:30:00Z", "2024-01-31T13:30:00.999Z", "2024-01-31 19:00:00+05:30", "2024-01-31T05:30:00-08:00",
		"2024-01-31 13:30:00+00", "2024-01-31 13:30:00 +0000 UTC", "2024-01-31 13:30:00 UTC", "20240131T133000Z",
		"1706707800", "1706707800.25", "1706707800000", "1706707800000000000", "45322.604166667",
		"2024-01-31 14:30", "2024/1/31 14:30:00", "31.01.2024 14:30", "31/01/24 14:30", "1/31/2024, 2:30:00 PM",
		"31-Jan-2024 14:30", "January 31st, 2024 at 2:30 pm", "Wed, 31 Jan 2024 13:30:00 GMT", "Wed Jan 31 14:30:00 CET 2024",
	} {
		got, err := times(cell, ingest.Options{Zone: berlin})
		require.NoError(t, err, cell)
		require.Equal(t, []string{"2024-01-31T13:30:00Z"}, got, cell)
	}
}

func TestDateOrder(t *testing.T) {
	for _, c := range []struct {
		cells string
		order ingest.DateOrder
		want  string
	}{
		{"01/02/2024|13/02/2024", "", "2024-02-01T00:00:00Z"},
		{"01/02/2024|01/13/2024", "", "2024-01-02T00:00:00Z"},
		{"01/02/2024 12:00 AM", ingest.MonthFirst, "2024-01-02T00:00:00Z"},
		{"01.02.2024", "", "2024-02-01T00:00:00Z"},
	} {
		got, err := times(c.cells, ingest.Options{Zone: time.UTC, DateOrder: c.order})
		require.NoError(t, err, c.cells)
		require.Equal(t, c.want, got[0], c.cells)
	}
}

func TestBadTimes(t *testing.T) {
	for cells, want := range map[string]string{
		"2024-01-31 13:30:00":                 `line 2: value is "2024-01-31 13:30:00", which has no time zone that is certain: pass --zone`,
		"2024-01-31 13:30:00 CST":             "pass --zone",
		"01/02/2024 00:00Z":                   "pass --date-order dmy or --date-order mdy",
		"13/02/2024 00:00Z|02/13/2024 00:00Z": "line 3: value is \"02/13/2024 00:00Z\", which is not in the order dmy",
		"2024-02-30T00:00:00Z":                "is not a time",
		"2024-01-31T25:00:00Z":                "is not a time",
		"1.70671E+09":                         "is not a time",
		"":                                    "is not a time",
	} {
		_, err := times(cells, ingest.Options{})
		require.ErrorContains(t, err, want, cells)
	}
}
