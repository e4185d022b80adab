package store

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// SaveResult keeps the answer to a question, in place of the last. Its basis says what it was computed from.
func (s *Store) SaveResult(ctx context.Context, id fleet.ClusterID, question, basis string, answer any) error {
	var packed bytes.Buffer
	compressor := s2.NewWriter(&packed)
	if err := errors.Join(gob.NewEncoder(compressor).Encode(answer), compressor.Close()); err != nil {
		return err
	}
	in := s.inserter(ctx, id, "results", "question", "basis", "answer", "version")
	return in.finish(in.add(question, basis, packed.String(), s.versions(1)))
}

// LoadResult fills in the answer to a question, if one is kept that has the given basis and can still be read.
func (s *Store) LoadResult(ctx context.Context, id fleet.ClusterID, question, basis string, answer any) (found bool, err error) {
	const query = "SELECT answer FROM results WHERE " + inCluster + " AND question = @question AND basis = @basis LIMIT 1"
	var packed string
	err = s.each(ctx, query, argsOf(id, "question", question, "basis", basis), func() error {
		found = gob.NewDecoder(s2.NewReader(strings.NewReader(packed))).Decode(answer) == nil
		return nil
	}, &packed)
	return found, err
}
