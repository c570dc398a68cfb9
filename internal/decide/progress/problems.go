package progress

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Problems returns a look's errors, without those that only wait. A cause that several share stands once. web is the repository's URL.
func Problems(errs []error, web string) (problems []Problem) {
	errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool {
		_, passing := fault.RetryAfter(err)
		return passing && !fault.IsFixable(err)
	})
	subjects, told := map[string][]string{}, map[string]bool{}
	for _, err := range errs {
		if subject, cause := split(err); subject != "" {
			subjects[cause] = append(subjects[cause], Text(subject))
		}
	}
	for _, err := range errs {
		text, stopped := err.Error(), []string(nil)
		if _, cause := split(err); len(subjects[cause]) > 1 {
			text, stopped = cause, subjects[cause]
		}
		if !told[text] && len(problems) < maxItems {
			problems = append(problems, Problem{Text: Text(text), Fixable: fault.IsFixable(err), Subjects: stopped[:min(len(stopped), maxSubjects)], URL: pageIn(text, web)})
		}
		told[text] = true
	}
	return problems
}

// split parts an error of the form "subject: cause".
func split(err error) (subject, cause string) {
	if inner := errors.Unwrap(err); inner != nil {
		if subject, wraps := strings.CutSuffix(err.Error(), ": "+inner.Error()); wraps {
			return subject, inner.Error()
		}
	}
	return "", err.Error()
}

// pageIn returns the first address in a text that is on the same GitHub as web, or "".
func pageIn(text, web string) string {
	home, err := url.Parse(web)
	if err != nil || home.Host == "" {
		return ""
	}
	for word := range strings.FieldsSeq(text) {
		if strings.HasPrefix(word, home.Scheme+"://"+home.Host+"/") {
			return Link(strings.TrimRight(word, ".,;:"))
		}
	}
	return ""
}

// Blocked returns the wait that an error causes.
func Blocked(err error, web string) Waiting {
	if fault.IsFixable(err) {
		return Waiting{For: Fix, Detail: Text(err.Error()), URL: pageIn(err.Error(), web)}
	}
	return Waiting{For: Retry}
}

// Interruption returns the first of a look's errors that no maintainer can fix, or "". After one, what is on record may be old.
func Interruption(errs []error) string {
	for _, err := range errs {
		if !fault.IsFixable(err) {
			first, _, _ := strings.Cut(err.Error(), "\n")
			return Text(first)
		}
	}
	return ""
}
