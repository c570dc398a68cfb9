package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/chart"
)

const (
	keyVariable        = envPrefix + "SIGNING_KEY"
	passphraseVariable = envPrefix + "SIGNING_PASSPHRASE"
)

// signing is the user's own key.
type signing struct {
	console                       *console
	on                            bool
	name, keyFile, passphraseFile string

	// Each is read once, since it may come from standard input.
	keyring, passphrase []byte
	reading             sync.Mutex
}

func (s *signing) addFlags(c *console, cmd *cobra.Command) {
	s.addKeyFlags(c, cmd)
	cmd.Flags().BoolVar(&s.on, "sign", false, "add a .prov file to each archive")
}

func (s *signing) addKeyFlags(c *console, cmd *cobra.Command) {
	s.console = c
	flags := cmd.Flags()
	flags.StringVar(&s.keyFile, "key-file", "", "the secret key's `FILE`, armoured or binary; else "+keyVariable+"_FILE or "+keyVariable)
	flags.StringVar(&s.name, "key", "", "the `NAME`, address or fingerprint of the key, if the file has several")
	flags.StringVar(&s.passphraseFile, "passphrase-file", "", "the `FILE` with the key's passphrase, or - for stdin; else "+passphraseVariable+"_FILE or "+passphraseVariable)
}

// exactSecret keeps every byte, which a binary key and a passphrase with spaces need.
func exactSecret(variable, file string) ([]byte, error) {
	file = cmp.Or(file, os.Getenv(variable+"_FILE"))
	if file == "" {
		return []byte(os.Getenv(variable)), nil
	}
	const limit = 16 << 20
	data, err := readFile(file, limit)
	if err != nil {
		// The name is left out: it may be the secret itself, in the wrong place.
		return nil, fault.Fixable("the file for %s cannot be read; check its path and permissions", variable)
	}
	return data, nil
}

// fromFlags returns the signer that --sign asks for, or nil.
func (s *signing) fromFlags(ctx context.Context) (*chart.Signer, error) {
	if s.on {
		return s.signer(ctx, "")
	}
	if s.name+s.keyFile+s.passphraseFile != "" {
		return nil, usage("a key is given, but nothing is signed without --sign")
	}
	return nil, nil
}

// signer unlocks the key. A destination's name for it counts only where the keyring has several.
func (s *signing) signer(_ context.Context, configured config.SecretName) (signer *chart.Signer, err error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	first := len(s.keyring) == 0
	if first {
		if s.keyring, err = exactSecret(keyVariable, s.keyFile); err != nil {
			return nil, err
		}
		if len(s.keyring) == 0 {
			return nil, fault.Fixable("there is no key to sign with; give --key-file, or set %s_FILE or %[1]s", keyVariable)
		}
		if s.passphrase, err = exactSecret(passphraseVariable, s.passphraseFile); err != nil {
			return nil, err
		}
		line, _, _ := bytes.Cut(text.TrimMark(s.passphrase), []byte("\n"))
		s.passphrase = bytes.TrimSuffix(line, []byte("\r"))
	}
	signer, err = chart.NewSigner(s.keyring, s.name, s.passphrase, time.Now)
	if errors.Is(err, chart.ErrSeveralKeys) && s.name == "" && configured != "" {
		signer, err = chart.NewSigner(s.keyring, string(configured), s.passphrase, time.Now)
	}
	if err != nil {
		return nil, fmt.Errorf("sign: %w", err)
	}
	for _, warning := range signer.Warnings {
		if first {
			s.console.warn("%s", warning)
		}
	}
	return signer, nil
}
