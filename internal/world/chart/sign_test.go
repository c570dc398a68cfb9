package chart

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

type testKey struct{ public, secret []byte }

func newTestKey(t *testing.T, name, passphrase string, settings *packet.Config) testKey {
	entity, err := openpgp.NewEntity(name, "", strings.ToLower(name)+"@example.com", settings)
	must(t, err)
	if passphrase != "" {
		must(t, entity.EncryptPrivateKeys([]byte(passphrase), nil))
	}
	var public, secret bytes.Buffer
	must(t, entity.Serialize(&public))
	must(t, entity.SerializePrivateWithoutSigning(&secret, nil))
	return testKey{public.Bytes(), secret.Bytes()}
}

func armoured(t *testing.T, key []byte) []byte {
	var out bytes.Buffer
	w, err := armor.Encode(&out, openpgp.PrivateKeyType, nil)
	must(t, err)
	_, err = w.Write(key)
	must(t, err)
	must(t, w.Close())
	return append(out.Bytes(), '\n')
}

func TestHelmVerifiesWhatIsSigned(t *testing.T) {
	open, locked := newTestKey(t, "Open", "", nil), newTestKey(t, "Locked", "secret", nil)
	edwards := newTestKey(t, "Edwards", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	archive := mustBuild(t, Builder{}, repo{"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0+b\ndescription: \"- dash \\n...\\nfiles: {}\"\nkeywords: [a]\n"}.fs(), ".")
	windows := func(text []byte) []byte {
		return append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
	}
	for name, c := range map[string]struct {
		keyring          []byte
		name, passphrase string
		public           []byte
	}{
		"binary":                         {open.secret, "", "", open.public},
		"binary and locked":              {locked.secret, "", "secret", locked.public},
		"armoured, with a BOM and CRLF":  {windows(armoured(t, open.secret)), "", "", open.public},
		"armoured, locked, one of three": {slices.Concat(armoured(t, edwards.secret), armoured(t, locked.secret), armoured(t, open.secret)), "locked@example.com", "secret", locked.public},
		"beside an Ed25519 key":          {slices.Concat(edwards.secret, open.secret), "Open", "", open.public},
	} {
		t.Run(name, func(t *testing.T) {
			signer, err := NewSigner(c.keyring, c.name, []byte(c.passphrase), time.Now)
			must(t, err)
			provenance, err := signer.Sign(archive)
			if must(t, err); len(signer.Warnings) > 0 {
				t.Error(signer.Warnings)
			}
			file := filepath.Join(t.TempDir(), archive.FileName())
			for suffix, data := range map[string][]byte{"": archive.Data, ProvenanceSuffix: provenance, ".gpg": c.public} {
				must(t, os.WriteFile(file+suffix, data, 0o600))
			}
			for _, helm := range []string{"helm", "helm4"} {
				newHelm(t, helm).run("verify", file, "--keyring", file+".gpg")
			}
		})
	}

	signer, err := NewSigner(edwards.secret, "", nil, time.Now)
	if must(t, err); len(signer.Warnings) != 1 || !strings.Contains(signer.Warnings[0], "older Helm cannot read") {
		t.Errorf("an Ed25519 key gave the warnings %v", signer.Warnings)
	}
	expired := newTestKey(t, "Old", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: 1, Time: func() time.Time { return time.Unix(1e9, 0) }})
	for want, c := range map[string]struct {
		keyring          []byte
		name, passphrase string
	}{
		"give its passphrase":    {locked.secret, "", ""},
		"does not unlock":        {locked.secret, "", "wrong"},
		"only public keys":       {open.public, "", ""},
		"several secret keys":    {slices.Concat(open.secret, locked.secret), "", ""},
		"no secret key for":      {open.secret, "nobody", ""},
		"not an OpenPGP keyring": {[]byte("hello"), "", ""},
		"has expired":            {expired.secret, "", ""},
	} {
		_, err := NewSigner(c.keyring, c.name, []byte(c.passphrase), time.Now)
		wantFixable(t, err, want)
	}
}
