package fleet

// ImportSummary says what an import read.
type ImportSummary struct {
	Files       []ImportedFile
	RowsRead    int64
	RowsDropped int64
	Dropped     []Dropped
	// Span runs from the oldest usage that was kept to the newest.
	Span                         Window
	Workloads, Containers, Nodes int
	Warnings                     []string
}

// ImportedFile is one input, with the format that it was found to have.
type ImportedFile struct {
	Name, Format string
	RowsRead     int64
}

// Dropped counts the rows that were left out for one reason, and points at the first.
type Dropped struct {
	Reason string
	Rows   int64
	File   string
	Line   int
}
