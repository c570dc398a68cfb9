package publish

import (
	"context"
	"maps"

	"github.com/chartwright/chartwright/internal/decide/shipment"
)

// Ledger keeps how far each version has come at each destination.
type Ledger interface {
	// Releases returns a repository's records for one destination.
	Releases(ctx context.Context, repository int64, destination string) (map[shipment.Key]shipment.Record, error)
	SetRelease(ctx context.Context, record shipment.Record) error
}

// Buffered is a Ledger whose records outlast the process only once they are flushed.
type Buffered interface {
	Ledger
	// Flush deals with its own failure, which costs no release.
	Flush(ctx context.Context)
}

// MapLedger is a Ledger for a process that has no database. It is not safe for concurrent use.
type MapLedger map[shipment.Key]shipment.Record

// Releases implements Ledger.
func (l MapLedger) Releases(_ context.Context, repository int64, destination string) (map[shipment.Key]shipment.Record, error) {
	records := maps.Clone(l)
	maps.DeleteFunc(records, func(key shipment.Key, _ shipment.Record) bool {
		return key.Repository != repository || key.Destination != destination
	})
	return records, nil
}

// SetRelease implements Ledger.
func (l MapLedger) SetRelease(_ context.Context, record shipment.Record) error {
	l[record.Key] = record
	return nil
}
