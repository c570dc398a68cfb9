package queue

import (
	"context"
	"log/slog"

	"github.com/sirupsen/logrus"
)

// riverLog passes River's warnings and errors on to logrus.
type riverLog struct{ log logrus.FieldLogger }

func (riverLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (l riverLog) Handle(_ context.Context, record slog.Record) error {
	log := l.log
	for attr := range record.Attrs {
		log = log.WithField(attr.Key, attr.Value.String())
	}
	log.Warn(record.Message)
	return nil
}

func (l riverLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		l.log = l.log.WithField(attr.Key, attr.Value.String())
	}
	return l
}

func (l riverLog) WithGroup(string) slog.Handler { return l }
