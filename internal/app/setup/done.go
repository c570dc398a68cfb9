package setup

import (
	"net/http"

	"github.com/chartwright/chartwright/internal/app/page"
)

// Done is what a running service shows in the setup's place.
type Done struct {
	// App returns the App's page on GitHub, or "".
	App func() string
	// Status is set if the status pages are open.
	Status bool
}

var donePage = page.New[Done](`{{ define "title" }}The setup is done{{ end }}{{ define "main" }}
<p>This server has its GitHub App.</p>
<ul>
{{ with call .App }}<li><a href="{{ . }}/installations/new">Install the App</a> on the repositories that hold your charts.</li>{{ end }}
{{ if .Status }}<li><a href="/status">See the charts</a> and what they wait for.</li>{{ end }}
<li>Run <code>chartwright doctor</code> on the server to check that everything works.</li>
</ul>{{ end }}`, nil)

// Register adds the routes.
func (d Done) Register(mux *http.ServeMux) {
	for _, path := range []string{formPath, callbackPath} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { donePage.Write(w, http.StatusOK, d) })
	}
}
