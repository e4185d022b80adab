package engine

import (
	"fmt"
	"io"
	"time"
)

// Progress only ever appends to a line, so it reads the same on a terminal and in a CI log.
const (
	// meterSteps is how many figures a step of known size prints.
	meterSteps = 5
	// unsizedStep gives a download of unknown size about as many.
	unsizedStep = 40e6
	// dotEvery is often enough to show that a step which reports nothing is alive.
	dotEvery = 2 * time.Second
)

// meter counts the bytes written to it, and prints a line such as "  Unpacking 20% 40% 60% 80% 100%".
type meter struct {
	out         io.Writer
	total, done int64
}

// newMeter takes a total of zero or less as unknown.
func newMeter(out io.Writer, label string, total int64) *meter {
	fmt.Fprint(out, "  "+label)
	return &meter{out: out, total: total}
}

func (m *meter) Write(data []byte) (int, error) {
	before := m.done
	m.done += int64(len(data))
	switch {
	case m.total > 0 && m.done*meterSteps/m.total > before*meterSteps/m.total:
		fmt.Fprintf(m.out, " %d%%", m.done*100/m.total)
	case m.total <= 0 && m.done/unsizedStep > before/unsizedStep:
		fmt.Fprintf(m.out, " %d MB", m.done/1e6)
	}
	return len(data), nil
}

func (m *meter) finish() { fmt.Fprintln(m.out) }

// showElapsed prints the label and then dots, until stop is called.
func showElapsed(out io.Writer, label string) (stop func()) {
	fmt.Fprint(out, "  "+label+" ")
	began, quit := time.Now(), make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(dotEvery):
				fmt.Fprint(out, ".")
			case <-quit:
				return
			}
		}
	}()
	return func() {
		quit <- struct{}{}
		fmt.Fprintf(out, " %s\n", time.Since(began).Round(time.Second))
	}
}
