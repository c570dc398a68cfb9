package chart

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// maxFileName leaves room for ".prov" within the 255 bytes that file systems allow.
const maxFileName = 250

// Archive is a packaged chart.
type Archive struct {
	// Metadata is what Helm's loader sees in Data.
	Metadata *Metadata
	Data     []byte
	// Digest is the SHA-256 of Data, in hexadecimal.
	Digest   string
	Warnings []string

	// converted is set if it was built in a checkout whose line ends git converts.
	converted bool
}

// Open checks an existing archive and keeps its bytes.
func Open(data []byte) (*Archive, error) {
	// The tree comes first because it bounds what the loader will unpack.
	if _, err := openTree(data, &budget{}); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(data))
	if err != nil {
		return nil, notAnArchive(err)
	}
	if err := checkName(loaded.Metadata); err != nil {
		return nil, fault.Fixable("%s: %w", chartFile, err)
	}
	return &Archive{Metadata: loaded.Metadata, Data: data, Digest: digest(data)}, nil
}

// Stamped returns the chart repacked reproducibly, with the stamp applied.
func (a *Archive) Stamped(st Stamp) (*Archive, error) {
	t, err := openTree(a.Data, &budget{})
	if err != nil {
		return nil, err
	}
	return seal(t, st, slices.Clone(a.Warnings))
}

// FileName returns NAME-VERSION.tgz, which is safe as one segment of a path.
func (a *Archive) FileName() string { return fileName(a.Metadata) }

// Files returns the content by path within the chart, with every subchart
// unpacked under charts/ and without BOMs, as Helm reads it.
func (a *Archive) Files() (map[string][]byte, error) {
	t, err := openTree(a.Data, &budget{})
	if err != nil {
		return nil, err
	}
	return t.flatten(), nil
}

func openTree(data []byte, b *budget) (*tree, error) {
	files, err := unpack(data, b)
	if err != nil {
		return nil, err
	}
	return newTree("", files, b, 0)
}

func seal(t *tree, st Stamp, warnings []string) (*Archive, error) {
	files := t.flatten()
	var err error
	if files[chartFile], err = st.apply(t); err != nil {
		return nil, err
	}
	data, err := pack(t.metadata.Name, files)
	if err != nil {
		return nil, err
	}
	a, err := Open(data)
	if err != nil {
		return nil, err
	}
	a.Warnings = warnings
	return a, nil
}

func fileName(m *Metadata) string { return m.Name + "-" + m.Version + ".tgz" }

func checkName(m *Metadata) error {
	if name := fileName(m); !safeName.MatchString(m.Name) || !safeName.MatchString(name) || len(name) > maxFileName {
		return fault.Fixable("%q is not safe as a file name or in a URL; start the chart's name with a letter or digit, use only those and . _ + -, and stay within %d characters",
			name, maxFileName)
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
