// Package files reads the files of an import: it decompresses each, finds its format from its content,
// and hands it to that format's package.
package files

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/ingest"
	"github.com/headroom-dev/headroom/ingest/nodecsv"
	"github.com/headroom-dev/headroom/ingest/table"
	"github.com/headroom-dev/headroom/ingest/usagecsv"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// Import reads files into one sink, one at a time, and keeps one summary of them all.
type Import struct {
	opts   ingest.Options
	tally  *ingest.Tally
	tables []tableFormat
}

// tableFormat is a format that is known by its columns.
type tableFormat struct {
	name               string
	required, optional []string
	read               func(context.Context, *table.Reader, *ingest.FileTally) error
}

// NewImport starts an import.
func NewImport(sink ingest.Sink, opts ingest.Options) *Import {
	return &Import{opts: opts, tally: ingest.NewTally(), tables: []tableFormat{
		{usagecsv.Format, usagecsv.Required, usagecsv.Optional, usagecsv.NewReader(sink, opts).Read},
		{nodecsv.Format, nodecsv.Required, nodecsv.Optional, nodecsv.NewReader(sink, opts).Read},
	}}
}

// Summary says what has been read, also after a failure.
func (i *Import) Summary() fleet.ImportSummary { return i.tally.Summary() }

// Read streams one file to the sink. Its name is used only in messages.
func (i *Import) Read(ctx context.Context, name string, r io.Reader) error {
	if err := i.opts.Check(); err != nil {
		return err
	}
	content, err := open(ctx, name, r)
	if err != nil {
		return err
	}
	defer content.release()
	return i.readTable(ctx, name, content)
}

func (i *Import) readTable(ctx context.Context, name string, content io.Reader) error {
	var known []string
	for _, format := range i.tables {
		known = slices.Concat(known, format.required, format.optional)
	}
	rows, err := table.Open(name, content, i.opts, known)
	if errors.Is(err, table.ErrNoHeader) {
		return i.unknownFormat(name)
	}
	if err != nil {
		return err
	}
	format := slices.MaxFunc(i.tables, func(a, b tableFormat) int { return a.likeness(rows) - b.likeness(rows) })
	if format.likeness(rows) == 0 {
		return i.unknownFormat(name)
	}
	return format.read(ctx, rows, i.tally.File(name, format.name))
}

// likeness is the percentage of the format's required columns that the table has. The nearest format is
// taken, so that its reader can say what is missing.
func (f tableFormat) likeness(rows *table.Reader) int {
	found := 0
	for _, column := range f.required {
		if rows.Has(column) {
			found++
		}
	}
	return 100 * found / len(f.required)
}

func (i *Import) unknownFormat(name string) error {
	var expected []string
	for _, format := range i.tables {
		expected = append(expected, format.name+" has the columns "+strings.Join(format.required, ", "))
	}
	return fleet.Errorf(fleet.Invalid, "the format is not known: in UTF-8 or UTF-16, %s", strings.Join(expected, "; ")).At(name, 0)
}
