package client

import (
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/url"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Upload is a file that is read, or made, while it is sent.
type Upload struct {
	Name    string
	WriteTo func(io.Writer) error
}

// Import streams files to the import route, as one import.
func (c *Client) Import(ctx context.Context, parameters url.Values, files []Upload) (summary fleet.ImportSummary, err error) {
	body, pipe := io.Pipe()
	form := multipart.NewWriter(pipe)
	unreadable := make(chan error, 1)
	go func() {
		err := writeForm(form, files)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			unreadable <- err
		}
		pipe.CloseWithError(err)
	}()
	err = c.post(ctx, "/v1/import?"+parameters.Encode(), form.FormDataContentType(), body, &summary)
	select {
	case cause := <-unreadable:
		return summary, cause
	default:
		return summary, err
	}
}

func writeForm(form *multipart.Writer, files []Upload) error {
	for _, file := range files {
		part, err := form.CreateFormFile("file", file.Name)
		if err != nil {
			return err
		}
		if err := file.WriteTo(part); err != nil {
			return err
		}
	}
	return form.Close()
}
