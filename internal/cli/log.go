package cli

import (
	"io"

	"github.com/sirupsen/logrus"
)

// logger returns a log whose warnings are the command's, as are the causes that the job keeps off GitHub.
func (c *console) logger() *logrus.Logger {
	log := logrus.New()
	log.SetOutput(io.Discard)
	log.AddHook(consoleHook{c})
	return log
}

type consoleHook struct{ *console }

// Levels implements logrus.Hook.
func (consoleHook) Levels() []logrus.Level { return logrus.AllLevels }

// Fire implements logrus.Hook.
func (h consoleHook) Fire(entry *logrus.Entry) error {
	if cause := entry.Data[logrus.ErrorKey]; cause != nil {
		h.warn("%s: %v", entry.Message, cause)
	}
	return nil
}
