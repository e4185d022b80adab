package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/cli/render"
)

// answer is what a command has to say, in each form that --output offers.
type answer struct {
	json any
	// rows is a slice of structs, for CSV.
	rows any
	text func(*render.Page)
}

func (a *app) print(answer answer) error {
	switch a.output.value {
	case "json":
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(answer.json)
	case "csv":
		return render.CSV(a.Stdout, answer.rows)
	}
	var page render.Page
	answer.text(&page)
	_, err := io.WriteString(a.Stdout, page.String())
	return err
}

// choice is a flag that takes one of a few words. The first is the default.
type choice struct {
	value   string
	allowed []string
}

func choose(allowed ...string) choice { return choice{allowed[0], allowed} }

// chooseOrNone is a choice with no default.
func chooseOrNone(allowed ...string) choice { return choice{allowed: allowed} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if c.value = strings.ToLower(value); !slices.Contains(c.allowed, c.value) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	return nil
}

// enum spells a flag's word as GraphQL does: cpu-waste is CPU_WASTE.
func enum[T ~string](word string) T { return T(strings.ToUpper(strings.ReplaceAll(word, "-", "_"))) }

// given turns a flag that was left empty into null.
func given(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

// joined writes the names that are set, as a path.
func joined(names ...*string) string {
	var set []string
	for _, name := range names {
		if name != nil {
			set = append(set, *name)
		}
	}
	return strings.Join(set, "/")
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// syntheticMark follows the title of an answer about demo data.
func syntheticMark(synthetic bool) string {
	if synthetic {
		return " (synthetic demo data)"
	}
	return ""
}
