package githubsim

// Delivery is a webhook delivery that was not sent.
type Delivery struct {
	Event, ID string
	Body      []byte
}

// TakeHeld hands over the deliveries that Hold has kept, oldest first, so that the caller decides each one's fate.
func (s *Server) TakeHeld() []Delivery {
	s.outbox.mu.Lock()
	defer s.outbox.mu.Unlock()
	held := s.outbox.held
	s.outbox.held = nil
	return each(held, func(d delivery) Delivery { return Delivery{d.event, d.id, d.body} })
}

// ClearHooks forgets what Before has armed.
func (s *Server) ClearHooks() {
	defer s.lock()()
	s.hooks = nil
}

// Move is one change of a branch.
type Move struct {
	// After is empty if the branch was deleted.
	After, Actor string
	Forced       bool
}

// Moves returns every change of a branch, oldest first.
func (r *Repo) Moves(branch string) []Move {
	defer r.s.lock()()
	moved := filter(r.activity, func(a *activity) bool { return a.change.name == headsPrefix+branch })
	return each(moved, func(a *activity) Move { return Move{a.change.to.SHA, a.actor.login, a.kind == activityForcePush} })
}

// ServedCommit returns the commit that Pages serves, or "".
func (r *Repo) ServedCommit() string {
	defer r.s.lock()()
	if r.site == nil || r.site.served == nil {
		return ""
	}
	return r.site.served.SHA
}
