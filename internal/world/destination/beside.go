package destination

import (
	"bytes"
	"context"
	"errors"
)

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
		return view.Write(ctx, Change{Files: map[string][]byte{name: data}, Summary: "Update " + name})
	})
	if errors.As(err, new(*ProposedError)) {
		return nil
	}
	return err
}
