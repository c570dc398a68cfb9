package cli

import (
	"encoding"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// format is the value of --output.
type format string

const (
	textFormat format = "text"
	jsonFormat format = "json"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(value string) error {
	if format(value) != textFormat && format(value) != jsonFormat {
		return errors.New("use text or json")
	}
	*f = format(value)
	return nil
}

// textFlag gives a flag the same checks as the configuration's value of that type.
type textFlag struct {
	value    encoding.TextUnmarshaler
	kind     string
	fallback string
}

func (f textFlag) String() string         { return f.fallback }
func (f textFlag) Type() string           { return f.kind }
func (f textFlag) Set(value string) error { return f.value.UnmarshalText([]byte(value)) }

const lineHelp = "the maintenance branch that this is (default: the one that is checked out)"

// pinsFlag collects each --pin.
type pinsFlag []config.Pin

const pinsHelp = "another place that holds the app's version, such as values.yaml:image.tag (repeatable)"

func (p *pinsFlag) String() string { return "" }
func (p *pinsFlag) Type() string   { return "FILE:PATH" }

func (p *pinsFlag) Set(value string) error {
	var pin config.Pin
	err := pin.UnmarshalText([]byte(value))
	*p = append(*p, pin)
	return err
}

// readFile reads a file that the command line names, or standard input for "-".
func readFile(name string, limit int64) ([]byte, error) {
	file := os.Stdin
	if name != "-" {
		var err error
		if file, err = os.Open(name); errors.Is(err, fs.ErrNotExist) {
			return nil, fault.Fixable("%s does not exist; check the path", name)
		} else if err != nil {
			return nil, err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, overLimit(name, limit)
	}
	return data, err
}

func overLimit(name string, limit int64) error {
	return fmt.Errorf("%s is over the limit of %d KiB; check that it is the right file", name, limit>>10)
}
