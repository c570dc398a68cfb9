package githubsim

import "fmt"

// EditRelease sets a published release's text, and whether it is a prerelease.
func (r *Repo) EditRelease(login string, to NewRelease) error {
	defer r.s.lock()()
	rel := find(r.releases, func(rel *release) bool { return rel.Tag == to.Tag })
	if rel == nil {
		return fmt.Errorf("%s has no release %q", r.fullName(), to.Tag)
	}
	fields := rel.releaseFields
	fields.Body, fields.Prerelease = to.Body, to.Prerelease
	return rel.save(r.s.user(login), releaseRequest{releaseFields: fields})
}
