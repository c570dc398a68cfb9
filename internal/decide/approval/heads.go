package approval

import "time"

// Push is an entry in GitHub's activity log for a branch.
type Push struct {
	Before, After string
	At            time.Time
	By            string
	ByApp         bool
	// FastForward is unset for the push that created the branch, or replaced it.
	FastForward bool
	Forced      bool
	// Merge is set if it was the merge of a pull request.
	Merge bool
}

// Heads returns the heads that an approval of the present one may have been
// given for. The log is newest first. harmless reports whether one of the
// App's pushes only brought in the base and left the chart as it was.
func Heads(present string, opened time.Time, log []Push, harmless func(Push) (bool, error)) ([]Head, error) {
	var heads []Head
	sha := present
	for _, push := range log {
		if push.After != sha {
			break
		}
		first := push.ByApp && !push.FastForward && !push.At.After(opened)
		heads = append(heads, Head{SHA: sha, Arrived: push.At, Update: !first})
		if !push.ByApp || !push.FastForward {
			return heads, nil
		}
		if ok, err := harmless(push); !ok || err != nil {
			return heads, err
		}
		sha = push.Before
	}
	return append(heads, Head{SHA: sha}), nil
}

// OnlyApp reports whether the log shows every push, from the branch's start to
// its present head, to be the App's. An address in a commit proves nothing.
func OnlyApp(present string, log []Push) bool {
	for _, push := range log {
		if push.After != present || !push.ByApp {
			return false
		}
		present = push.Before
		if !push.FastForward {
			return true
		}
	}
	return false
}
