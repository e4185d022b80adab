package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	// downloadTimeout lets 180 MB through a 1 Mbit/s line, and ends a download that has stalled.
	downloadTimeout = 30 * time.Minute
	// downloadLimit is several times the tarball's size. It keeps a wrong URL from filling the disk.
	downloadLimit = 1 << 30
)

// download returns the path of the tarball, not yet verified.
func download(ctx context.Context, rel release, scratch string, progress io.Writer) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()

	source := os.Getenv("HEADROOM_ENGINE_URL")
	if source == "" {
		return npmPack(ctx, rel, scratch, progress)
	}
	address, err := url.Parse(source)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https" && address.Scheme != "file") {
		return "", errors.New("HEADROOM_ENGINE_URL must be an https://, http:// or file:// URL")
	}
	if address.Scheme == "file" {
		return address.Path, nil
	}
	tarball := filepath.Join(scratch, "engine.tgz")
	return tarball, httpGet(ctx, address, tarball, progress)
}

func httpGet(ctx context.Context, address *url.URL, target string, progress io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return err
	}
	// Asked for by name, so that the client does not unzip a tarball labelled with Content-Encoding.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", address.Redacted(), response.Status)
	}
	return save(target, io.LimitReader(response.Body, downloadLimit), newMeter(progress, "Downloading", response.ContentLength))
}

// npmPack uses the user's own npm, and with it their registry, proxy and credentials. It runs no package script.
func npmPack(ctx context.Context, rel release, scratch string, progress io.Writer) (string, error) {
	cmd := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", rel.npmPackage())
	if errors.Is(cmd.Err, exec.ErrNotFound) {
		return "", errors.New("npm is not installed")
	}
	var complaints headBuffer
	cmd.Dir = scratch
	cmd.Stderr = &complaints
	cmd.WaitDelay = time.Second // Its own children may keep standard error open after a cancel.

	stop := showElapsed(progress, "Downloading about 180 MB with npm")
	err := cmd.Run()
	stop()
	if err != nil {
		return "", fmt.Errorf("npm pack failed (%w): %s", err, strings.TrimSpace(string(complaints)))
	}
	written, err := os.ReadDir(scratch)
	if err != nil {
		return "", err
	}
	if len(written) != 1 {
		return "", fmt.Errorf("npm pack wrote %d files instead of one tarball", len(written))
	}
	return filepath.Join(scratch, written[0].Name()), nil
}
