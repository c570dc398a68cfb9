package github

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// Deed is a write that a look's result does not tell of, such as a comment. It is a clause that starts with a verb's plain form.
type Deed string

// Deedf words a deed.
func Deedf(format string, args ...any) Deed { return Deed(fmt.Sprintf(format, args...)) }

// Verb returns its first word.
func (d Deed) Verb() string {
	verb, _, _ := strings.Cut(string(d), " ")
	return verb
}

// journal holds the deeds of one run, in all of its repositories. The App has none.
type journal struct {
	// rehearsal is set if writes are only told of.
	rehearsal bool

	mu    sync.Mutex
	deeds []Deed
}

func (j *journal) add(deed Deed) {
	if j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.deeds = append(j.deeds, deed)
	}
}

// IsRehearsal reports whether writes are left out.
func (r *Repo) IsRehearsal() bool { return r.app.journal != nil && r.app.journal.rehearsal }

// Tell notes a deed.
func (r *Repo) Tell(deed Deed) { r.app.journal.add(deed) }

// Do makes a write, and notes it if it worked. A rehearsal only notes it.
func (r *Repo) Do(deed Deed, write func() error) (err error) {
	if !r.IsRehearsal() {
		err = write()
	}
	if err == nil {
		r.Tell(deed)
	}
	return err
}

// TakeDeeds returns a run's deeds since it was last called.
func (r *Repo) TakeDeeds() (deeds []Deed) {
	if j := r.app.journal; j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		deeds, j.deeds = j.deeds, nil
	}
	return deeds
}

var errRehearsal = errors.New("a dry run pushes nothing")

// intercept answers in GitHub's place, so that even a write which knows nothing of rehearsals is left out of one.
func (j *journal) intercept(req *http.Request) *http.Response {
	if req.Body != nil {
		defer req.Body.Close()
	}
	j.add(Deedf("send %s %s", req.Method, req.URL.Path))
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}")), Request: req}
}
