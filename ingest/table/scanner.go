package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/headroom-dev/headroom/ingest"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// scanner cuts a stream into rows of cells. It stands in for encoding/csv, which allocates for each row
// and alone takes longer than a whole import may.
type scanner struct {
	source io.Reader
	buffer []byte
	unread []byte
	// end is why the source has no more to give: io.EOF or a failure.
	end                error
	separator, newline byte

	// The current row starts on line, and takes lines of them.
	line, lines int
	// Cell i is text[edges[i]+1 : edges[i+1]].
	text     []byte
	edges    []int32
	unquoted []byte
}

var errEndOfBuffer = errors.New("no more is buffered")

// fork returns a scanner over the buffered rows that follow, and leaves s as it is.
func (s *scanner) fork() *scanner {
	ahead := &scanner{unread: s.unread, end: s.end, separator: s.separator, newline: s.newline, line: s.line, lines: s.lines}
	if ahead.end == nil {
		ahead.end = errEndOfBuffer
	}
	return ahead
}

// fill moves what is unread to the front of the buffer, and reads until that is full.
func (s *scanner) fill() {
	size := copy(s.buffer, s.unread)
	for size < len(s.buffer) && s.end == nil {
		var n int
		n, s.end = s.source.Read(s.buffer[size:])
		size += n
	}
	s.unread = s.buffer[:size]
}

// lineEnd finds the first line end at or after an offset into what is unread, reading more as needed.
// A last line that a failure cut short is never handed out.
func (s *scanner) lineEnd(from int) (int, error) {
	for {
		if at := bytes.IndexByte(s.unread[min(from, len(s.unread)):], s.newline); at >= 0 {
			return from + at, nil
		}
		switch {
		case len(s.unread) > ingest.MaxLineBytes && from > 0:
			return 0, fleet.Errorf(fleet.TooLarge, "a quote is not closed within %s", fleet.Bytes(ingest.MaxLineBytes))
		case len(s.unread) > ingest.MaxLineBytes:
			return 0, fleet.Errorf(fleet.TooLarge, "the line is longer than the limit of %s", fleet.Bytes(ingest.MaxLineBytes))
		case s.end == nil:
			s.fill()
		case errors.Is(s.end, io.EOF) && from < len(s.unread):
			return len(s.unread), nil
		case errors.Is(s.end, io.EOF) && from > 0:
			return 0, fleet.Errorf(fleet.Invalid, "a quote is never closed")
		default:
			return 0, s.end
		}
	}
}

// scan moves to the next row.
func (s *scanner) scan() error {
	s.line, s.lines = s.line+s.lines, 1
	end, err := s.lineEnd(0)
	if err != nil {
		return err
	}
	if text := s.unread[:end]; bytes.IndexByte(text, '"') < 0 {
		s.split(text)
	} else if end, err = s.splitQuoted(end); err != nil {
		return err
	}
	s.skip(end)
	if s.width() > ingest.MaxColumns {
		return fleet.Errorf(fleet.TooLarge, "the row has %d cells, and the limit is %d", s.width(), ingest.MaxColumns)
	}
	return nil
}

// skip passes over a line that ends at the given offset.
func (s *scanner) skip(end int) { s.unread = s.unread[min(end+1, len(s.unread)):] }

// split finds the separators of a row without quotes, eight bytes at a time.
func (s *scanner) split(text []byte) {
	const eachByte, lowBits = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	if last := len(text) - 1; last >= 0 && text[last] == '\r' {
		text = text[:last]
	}
	edges, pattern, at := append(s.edges[:0], -1), uint64(s.separator)*eachByte, 0
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:]) ^ pattern
		// Only a byte that is now zero is left with its top bit set.
		for found := ^((word&lowBits + lowBits) | word | lowBits); found != 0; found &= found - 1 {
			edges = append(edges, int32(at+bits.TrailingZeros64(found)>>3))
		}
	}
	for ; at < len(text); at++ {
		if text[at] == s.separator {
			edges = append(edges, int32(at))
		}
	}
	s.text, s.edges = text, append(edges, int32(len(text)))
}

// splitQuoted reads a row by RFC 4180, allowing spaces around quotes and bare quotes inside a cell.
// It takes the end of the row's first line, and returns the end of its last.
func (s *scanner) splitQuoted(end int) (int, error) {
	s.unquoted, s.edges = s.unquoted[:0], append(s.edges[:0], -1)
	for at := 0; at <= end; at++ {
		at = s.pastSpaces(at, end)
		if at < end && s.unread[at] == '"' {
			var err error
			if at, end, err = s.unquote(at+1, end); err != nil {
				return 0, err
			}
			if at = s.pastSpaces(at, end); at < end && s.unread[at] != s.separator {
				return 0, fleet.Errorf(fleet.Invalid, "text follows a closing quote: a quote inside a quoted cell must be doubled")
			}
		}
		from := at
		for at < end && s.unread[at] != s.separator {
			at++
		}
		s.unquoted = append(s.unquoted, s.unread[from:at]...)
		s.edges = append(s.edges, int32(len(s.unquoted)))
		s.unquoted = append(s.unquoted, s.separator)
	}
	s.text = s.unquoted[:len(s.unquoted)-1]
	return end, nil
}

// unquote copies a quoted cell, and returns the offsets after its closing quote and of that line's end.
func (s *scanner) unquote(at, end int) (after, lineEnd int, err error) {
	for {
		quote := bytes.IndexByte(s.unread[at:end], '"')
		if quote < 0 {
			s.unquoted = append(s.unquoted, s.unread[at:end]...)
			at, s.lines = end, s.lines+1
			if end, err = s.lineEnd(end + 1); err != nil {
				return 0, 0, err
			}
			continue
		}
		s.unquoted = append(s.unquoted, s.unread[at:at+quote]...)
		if at += quote + 1; at == end || s.unread[at] != '"' {
			return at, end, nil
		}
		s.unquoted = append(s.unquoted, '"')
		at++
	}
}

func (s *scanner) pastSpaces(at, end int) int {
	for at < end && (s.unread[at] == ' ' || s.unread[at] == '\r') {
		at++
	}
	return at
}

func (s *scanner) width() int { return len(s.edges) - 1 }

// cell returns a cell of the current row, without the space around it.
func (s *scanner) cell(i int) []byte {
	text := s.text[s.edges[i]+1 : s.edges[i+1]]
	if len(text) == 0 || isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
		return text
	}
	return bytes.TrimSpace(text)
}

func isVisibleASCII(b byte) bool { return b-'!' <= '~'-'!' }

// blankFrom reports whether the row has nothing from the given cell on.
func (s *scanner) blankFrom(first int) bool {
	for i := first; i < s.width(); i++ {
		if len(s.cell(i)) > 0 {
			return false
		}
	}
	return true
}
