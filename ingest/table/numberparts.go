package table

import (
	"bytes"
	"unicode/utf8"
)

// numberParts is a cell such as "-1,234.5e3 MiB", cut up but not yet checked.
type numberParts struct {
	negative bool
	// digits still has its decimal and thousands marks.
	digits   []byte
	exponent int
	suffix   []byte
}

func cutNumber(text []byte) (n numberParts) {
	n.negative, text = cutSign(text)
	end := leadingDigits(text)
	for end < len(text) {
		mark, size := utf8.DecodeRune(text[end:])
		following := leadingDigits(text[end+size:])
		if mark != '.' && mark != ',' && (following == 0 || !groupsThousands(mark)) {
			break
		}
		end += size + following
	}
	n.digits, text = text[:end], text[end:]
	if len(text) > 1 && (text[0] == 'e' || text[0] == 'E') {
		negative, rest := cutSign(text[1:])
		// No float64 has a longer exponent than three digits.
		if size := leadingDigits(rest); size > 0 && size <= 3 {
			n.exponent, text = integer(rest[:size]), rest[size:]
			if negative {
				n.exponent = -n.exponent
			}
		}
	}
	n.suffix = bytes.TrimSpace(text)
	return n
}

func cutSign(text []byte) (negative bool, rest []byte) {
	switch sign, size := utf8.DecodeRune(text); sign {
	case '-', '−':
		return true, text[size:]
	case '+':
		return false, text[size:]
	}
	return false, text
}

// groupsThousands knows the marks that are never a decimal mark: spaces of three widths, and apostrophes.
func groupsThousands(mark rune) bool {
	return mark == ' ' || mark == '\u00a0' || mark == '\u202f' || mark == '\'' || mark == '’'
}

func leadingDigits(text []byte) int {
	for i, b := range text {
		if b-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// integer reads a few bytes that are known to be digits.
func integer[T string | []byte](digits T) (value int) {
	for i := range len(digits) {
		value = value*10 + int(digits[i]-'0')
	}
	return value
}
