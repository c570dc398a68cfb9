package check

import (
	"crypto/sha256"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/world/github"
)

// Cache remembers the states of pull requests whose check is up to date. It is safe for concurrent use.
type Cache struct {
	states *lru.Cache[State, struct{}]
	// Recalled holds those that an earlier process knew. It is set before the first look.
	Recalled []State
}

// State stands for all that a verdict depends on.
type State string

func newState(repo *github.Repo, details ...any) State {
	return State(fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, repo.ID, repo.Bot.ID, details))))
}

// NewCache returns an empty one.
func NewCache() *Cache {
	states, _ := lru.New[State, struct{}](16384)
	return &Cache{states: states}
}

func (c *Cache) has(state State) bool {
	if slices.Contains(c.Recalled, state) {
		c.states.Add(state, struct{}{})
	}
	return c.states.Contains(state)
}

// Met returns the states that this process has met.
func (c *Cache) Met() []State { return c.states.Keys() }
