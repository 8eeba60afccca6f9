// Package page holds the console's page: plain ES modules and style sheets, embedded as they are written.
// They hold no data and no inline script or style, so they can be served to anyone under default-src 'self'.
package page

import (
	"embed"
	"net/http"
)

//go:embed index.html assets
var files embed.FS

// Routes serves the page at / and its files under /assets/.
func Routes(mux *http.ServeMux) {
	server := http.FileServerFS(files)
	mux.Handle("GET /{$}", server)
	mux.Handle("GET /assets/{file}", server)
}
