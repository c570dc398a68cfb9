// Package fault says whose an error is, which decides what happens to it.
//
// A fixable error is the maintainer's: it is shown to them, and repeating the
// work cannot help. A passing error goes away by itself and is retried. Every
// other error is ours: it is logged and retried, and its text is never shown on
// GitHub.
package fault

import (
	"errors"
	"fmt"
	"time"
)

type fixableError struct{ error }

func (e fixableError) Unwrap() error { return e.error }

// Fixable formats an error that a maintainer can fix. The text should name the
// file, the place and the fix, and hold nothing that the maintainer may not see.
func Fixable(format string, args ...any) error {
	return fixableError{fmt.Errorf(format, args...)}
}

// IsFixable reports whether err is, or wraps, a maintainer's error.
func IsFixable(err error) bool {
	var target fixableError
	return errors.As(err, &target)
}

type passingError struct {
	error
	wait time.Duration
}

func (e passingError) Unwrap() error { return e.error }

// Passing marks err as one that a retry can cure, no sooner than after wait.
// A wait of zero leaves the backoff to the caller.
func Passing(err error, wait time.Duration) error {
	return passingError{err, wait}
}

// RetryAfter reports whether err is a passing error, and the least time to wait.
func RetryAfter(err error) (wait time.Duration, passing bool) {
	var target passingError
	if !errors.As(err, &target) {
		return 0, false
	}
	return target.wait, true
}

// IsLasting reports whether err is a maintainer's error that no retry can cure.
func IsLasting(err error) bool {
	_, passing := RetryAfter(err)
	return IsFixable(err) && !passing
}
