package githubsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"unicode/utf8"
)

const docsURL = "https://docs.github.com/rest"

// reply is a whole response, kept in memory so that a fault can replace it and
// an observer can see it before it is sent.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func rawReply(status int, contentType string, body []byte) reply {
	return reply{status: status, header: http.Header{"Content-Type": {contentType}}, body: body}
}

func textReply(status int, text string) reply {
	return rawReply(status, "text/plain; charset=utf-8", []byte(text+"\n"))
}

func jsonReply[T any](status int, value T) reply {
	return rawReply(status, "application/json; charset=utf-8", encode(value))
}

func ok[T any](value T) reply      { return jsonReply(http.StatusOK, value) }
func created[T any](value T) reply { return jsonReply(http.StatusCreated, value) }
func noContent() reply             { return reply{status: http.StatusNoContent, header: http.Header{}} }

// encode is for this package's own wire types, which always marshal.
func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func (r reply) with(name, value string) reply {
	r.header.Set(name, value)
	return r
}

func (r reply) writeTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	if len(r.body) > 0 {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	}
	w.WriteHeader(r.status)
	// A client that hung up is its own concern.
	_, _ = w.Write(r.body)
}

// refusal is GitHub saying no: an error for Go callers, and an error document for the API.
type refusal struct {
	status  int
	message string
	details []detailJSON
}

type detailJSON struct {
	Resource string `json:"resource"`
	Code     string `json:"code"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message,omitempty"`
}

type errorJSON struct {
	Message          string       `json:"message"`
	Errors           []detailJSON `json:"errors,omitempty"`
	URL              string       `json:"url,omitempty"`
	DocumentationURL string       `json:"documentation_url"`
	Status           string       `json:"status"`
}

func (r *refusal) Error() string {
	text := r.message
	for _, d := range r.details {
		if d.Message != "" {
			text += ": " + d.Message
		} else {
			text += fmt.Sprintf(": %s %s: %s", d.Resource, d.Field, d.Code)
		}
	}
	return text
}

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func unprocessable(format string, args ...any) error {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

func invalid(d detailJSON) error {
	return &refusal{status: http.StatusUnprocessableEntity, message: "Validation Failed", details: []detailJSON{d}}
}

func invalidField(resource, field, code string) error {
	return invalid(detailJSON{Resource: resource, Field: field, Code: code})
}

func invalidBecause(resource, format string, args ...any) error {
	return invalid(detailJSON{Resource: resource, Code: "custom", Message: fmt.Sprintf(format, args...)})
}

func checkLength(resource, field, text string, limit int) error {
	if utf8.RuneCountInString(text) <= limit {
		return nil
	}
	return invalid(detailJSON{
		Resource: resource, Code: "custom", Field: field,
		Message: fmt.Sprintf("%s is too long (maximum is %d characters)", field, limit),
	})
}

func errNotFound() error { return refuse(http.StatusNotFound, "Not Found") }
func notFound() reply    { return failed(errNotFound()) }

// failed answers with a refusal, or with 500 when the simulator itself went wrong.
func failed(err error) reply {
	r, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		r = &refusal{status: http.StatusInternalServerError, message: err.Error()}
	}
	return jsonReply(r.status, errorJSON{
		Message: r.message, Errors: r.details, DocumentationURL: docsURL, Status: strconv.Itoa(r.status),
	})
}
