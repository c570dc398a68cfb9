package render

import (
	"context"
	"regexp"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/compat/usage"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Migrated is a values file for the new chart, and what else the upgrade means for it.
type Migrated struct {
	compat.Migration
	File []byte
}

// Migrate rewrites a values file for an upgrade.
func (s Sandbox) Migrate(ctx context.Context, old, next Side, name string, file []byte) (Migrated, error) {
	if _, err := readValues(name, file); err != nil {
		return Migrated{}, err
	}
	resp, err := s.run(ctx, request{Operation: migrateOperation, Old: old, New: next, File: file})
	return resp.Migrated, err
}

var lineOfError = regexp.MustCompile(`line \d+`)

// readValues says only where a file is at fault, since the parser may quote it.
func readValues(name string, data []byte) (compat.Values, error) {
	values, err := chartutil.ReadValues(data)
	if err == nil {
		return values, nil
	}
	if line := lineOfError.FindString(err.Error()); line != "" {
		return nil, fault.Fixable("%s: %s is not valid YAML; make it a YAML map of values", name, line)
	}
	return nil, fault.Fixable("%s is no map of keys and values; make it a YAML map of values", name)
}

// migrateFile runs in the child.
func migrateFile(old, next Side, data []byte) (Migrated, error) {
	in, err := input(old, next)
	if err != nil {
		return Migrated{}, err
	}
	file := &valuesFileText{data}
	migration := compat.Migrate(in, file)
	return Migrated{migration, file.data}, nil
}

// valuesFileText is a compat.ValuesFile that is known to be valid.
type valuesFileText struct{ data []byte }

func (f *valuesFileText) Values() compat.Values {
	values, _ := chartutil.ReadValues(f.data)
	return values
}

func (f *valuesFileText) Move(from, to usage.Path) error {
	moved, err := edit.MoveKey(f.data, from, to)
	if err == nil {
		f.data = moved
	}
	return err
}
