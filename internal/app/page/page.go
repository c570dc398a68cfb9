// Package page gives the service's web pages one look, and the headers that keep what they show inert.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // the layout and its style
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"
)

var (
	//go:embed layout.html
	layout string
	//go:embed style.css
	style string
)

// Page is a template in the layout. It defines "title" and "main", and may define "nav".
type Page[T any] struct{ template *template.Template }

// New parses a page. funcs may be nil.
func New[T any](text string, funcs template.FuncMap) Page[T] {
	own := template.FuncMap{"style": func() template.CSS { return template.CSS(style) }}
	return Page[T]{template.Must(template.Must(template.New("layout").Funcs(own).Funcs(funcs).Parse(layout)).Parse(text))}
}

// Write answers with the page. It runs no script, loads nothing, and its forms post only to its own origin and to those given.
func (p Page[T]) Write(w http.ResponseWriter, status int, data T, formOrigins ...string) {
	var body bytes.Buffer
	if err := p.template.Execute(&body, data); err != nil {
		http.Error(w, "the page could not be made", http.StatusInternalServerError)
		return
	}
	sum := sha256.Sum256([]byte(style))
	Guard(w)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+
		"'; base-uri 'none'; frame-ancestors 'none'; form-action "+strings.Join(append([]string{"'self'"}, formOrigins...), " "))
	w.WriteHeader(status)
	_, _ = body.WriteTo(w)
}

// Guard sets the headers that every private answer has.
func Guard(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("X-Content-Type-Options", "nosniff")
}
