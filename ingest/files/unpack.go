package files

import (
	"context"
	"io"
)

// Unpack decompresses a file within the limits on size, for a reader whose format is known beforehand.
// The caller must call release when it has finished reading.
func Unpack(ctx context.Context, name string, r io.Reader) (text io.Reader, release func(), err error) {
	content, err := open(ctx, name, r)
	if err != nil {
		return nil, nil, err
	}
	return content, content.release, nil
}
