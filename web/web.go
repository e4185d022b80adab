// Package web serves the browser pages, which Vite builds from this folder and the binary embeds.
// It knows nothing of the API but its path.
package web

import (
	"embed"
	"io/fs"
	"net/http"
)

// dist holds only a placeholder until the pages are built, so that the Go code compiles without Node.
//
//go:embed all:dist
var dist embed.FS

const (
	site         = "dist/site"
	graphiqlPage = site + "/graphiql.html"
)

// contentSecurityPolicy keeps a page from loading or sending anything beyond this server.
// GraphiQL's editor needs inline styles, and its style sheet has its fonts and icons inline.
const contentSecurityPolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"font-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Handler serves GET /graphiql and the files under /assets/ that it loads.
func Handler() http.Handler { return handlerFor(dist) }

func handlerFor(files fs.FS) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /graphiql", func(w http.ResponseWriter, r *http.Request) {
		if !isFile(files, graphiqlPage) {
			http.Error(w, "This headroom binary was built without its web pages. Run `make build`, and start bin/headroom.",
				http.StatusServiceUnavailable)
			return
		}
		serve(w, r, files, graphiqlPage, "no-cache")
	})
	mux.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		name := site + "/assets/" + r.PathValue("name")
		if !isFile(files, name) {
			http.NotFound(w, r)
			return
		}
		// An asset's name holds a hash of its content.
		serve(w, r, files, name, "public, max-age=31536000, immutable")
	})
	return mux
}

func serve(w http.ResponseWriter, r *http.Request, files fs.FS, name, caching string) {
	w.Header().Set("Cache-Control", caching)
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeFileFS(w, r, files, name)
}

func isFile(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && info.Mode().IsRegular()
}
