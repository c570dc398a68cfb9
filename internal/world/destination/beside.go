package destination

import (
	"bytes"
	"context"
	"errors"
)

// Upkeep is handed each write that publishes no version, once that is known to be needed. It may tell of it, or leave it out.
type Upkeep func(what string, write func() error) error

// Do makes the write itself if u is nil.
func (u Upkeep) Do(what string, write func() error) error {
	if u == nil {
		return write()
	}
	return u(what, write)
}

// Put keeps a file beside the index as it is given.
func (r Repository) Put(ctx context.Context, name string, data []byte) error {
	err := Retry(ctx, func() error {
		view, err := r.Store.Open(ctx)
		if err != nil {
			return err
		}
		defer view.Close()
		if has, err := view.Has(ctx, name); err != nil {
			return err
		} else if has {
			if present, err := view.Read(ctx, name); err != nil || bytes.Equal(present, data) {
				return err
			}
		}
		change := Change{Files: map[string][]byte{name: data}, Summary: "Update " + name}
		return r.Upkeep.Do(name, func() error { return view.Write(ctx, change) })
	})
	if errors.As(err, new(*ProposedError)) {
		return nil
	}
	return err
}
