package source

import "github.com/chartwright/chartwright/internal/decide/proposal"

// Members returns the charts that can be read, with what may bring them into one proposal.
func (r *Repository) Members() (members []proposal.Member) {
	for _, c := range r.Charts {
		if c.Broken != nil {
			continue
		}
		member := proposal.Member{Name: c.Name, Group: c.Group}
		for _, edge := range c.Follows() {
			if r.Chart(edge.Name).Broken == nil {
				member.After = append(member.After, edge.Name)
			}
		}
		members = append(members, member)
	}
	return members
}
