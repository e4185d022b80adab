// Package migrations holds the ClickHouse schema, as templates that golang-migrate applies in order.
// Every statement must be safe to run twice, because a migration that was cut short starts again.
// A released migration is never edited.
package migrations

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"testing/fstest"
	"text/template"
)

//go:embed *.sql
var templates embed.FS

// Topology says where tables live. The zero value is a single server.
type Topology struct {
	// Cluster names a ClickHouse cluster whose servers all hold replicas.
	Cluster string
}

// OnCluster is the clause that follows a table's name.
func (t Topology) OnCluster() string {
	if t.Cluster == "" {
		return ""
	}
	return fmt.Sprintf("ON CLUSTER %q", t.Cluster)
}

// Engine names a table engine of the MergeTree family.
func (t Topology) Engine(name string) string {
	if t.Cluster == "" {
		return name
	}
	return "Replicated" + name
}

// Render returns the migrations as SQL files for a topology.
func Render(topology Topology) (fs.FS, error) {
	parsed, err := template.ParseFS(templates, "*.sql")
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	for _, migration := range parsed.Templates() {
		var sql bytes.Buffer
		if err := migration.Execute(&sql, topology); err != nil {
			return nil, err
		}
		files[migration.Name()] = &fstest.MapFile{Data: bytes.TrimSpace(sql.Bytes())}
	}
	return files, nil
}
