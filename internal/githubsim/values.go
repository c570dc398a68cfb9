package githubsim

import "slices"

// null is a field that the description requires and the simulator never fills.
type null *struct{}

// orNull renders a zero value as null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// assign applies an optional field of a request.
func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// each never returns nil, so that an empty list is rendered as [].
func each[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

func without[T comparable](items []T, unwanted T) []T {
	return filter(items, func(item T) bool { return item != unwanted })
}

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

func firstN[T any](items []T, n int) []T { return items[:min(n, len(items))] }
