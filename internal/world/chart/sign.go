package chart

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// ProvenanceSuffix follows an archive's name or URL in that of its signature.
const ProvenanceSuffix = ".prov"

// ErrSeveralKeys means that a keyring needs a name to pick its key.
var ErrSeveralKeys = errors.New("several secret keys")

// Signer makes the provenance files that `helm verify` checks.
type Signer struct {
	key *packet.PrivateKey
	now func() time.Time
	// Warnings are for whoever chose the key.
	Warnings []string
}

// ErrCannotSign means that a key is well formed, but of no use now.
var ErrCannotSign = errors.New("cannot sign")

// NewSigner unlocks a key from an armoured or binary keyring. name is part of
// a user id or the end of a fingerprint, and may be empty if there is one secret key.
func NewSigner(keyring []byte, name string, passphrase []byte, now func() time.Time) (*Signer, error) {
	entities, err := readKeyring(keyring)
	if err != nil {
		return nil, fault.Fixable("the signing key is not an OpenPGP keyring; export it with `gpg --export-secret-keys`, with or without --armor")
	}
	entity, err := pickKey(entities, name)
	if err != nil {
		return nil, err
	}
	key, ok := entity.SigningKey(now())
	if !ok || key.PrivateKey == nil || key.PrivateKey.Dummy() {
		return nil, fault.Fixable("the key of %s %w: it has expired, is revoked or was exported without its secret; extend it or use another", keyOwner(entity), ErrCannotSign)
	}
	if key.PrivateKey.Encrypted {
		if len(passphrase) == 0 {
			return nil, fault.Fixable("the key of %s is locked; give its passphrase", keyOwner(entity))
		}
		if key.PrivateKey.Decrypt(passphrase) != nil {
			return nil, fault.Fixable("the passphrase does not unlock the key of %s; correct it", keyOwner(entity))
		}
	}
	signer := &Signer{key: key.PrivateKey, now: now}
	if slices.Contains([]packet.PublicKeyAlgorithm{packet.PubKeyAlgoEdDSA, packet.PubKeyAlgoEd25519, packet.PubKeyAlgoEd448}, key.PublicKey.PubKeyAlgo) {
		signer.Warnings = []string{fmt.Sprintf("the key of %s is an EdDSA key, such as Ed25519, which older Helm cannot read; an RSA key works with every version", keyOwner(entity))}
	}
	return signer, nil
}

func readKeyring(data []byte) (openpgp.EntityList, error) {
	const begin = "-----BEGIN PGP "
	// The first byte of a binary packet has its high bit set, as has that of a BOM.
	data = text.TrimMark(data)
	if len(data) > 0 && data[0]&0x80 != 0 {
		return openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	var entities openpgp.EntityList
	for _, block := range strings.Split(string(data), begin)[1:] {
		more, err := openpgp.ReadArmoredKeyRing(strings.NewReader(begin + block))
		if err != nil {
			return nil, err
		}
		entities = append(entities, more...)
	}
	if len(entities) == 0 {
		return nil, errors.New("no key")
	}
	return entities, nil
}

func pickKey(entities openpgp.EntityList, name string) (*openpgp.Entity, error) {
	var owners []string
	var exact, partial []*openpgp.Entity
	for _, entity := range entities {
		if entity.PrivateKey == nil {
			continue
		}
		owners = append(owners, keyOwner(entity))
		const shortID = 8
		isExact := len(name) >= shortID && strings.HasSuffix(fmt.Sprintf("%x", entity.PrimaryKey.Fingerprint), strings.TrimPrefix(strings.ToLower(name), "0x"))
		isPartial := name == ""
		for id, identity := range entity.Identities {
			isExact = isExact || name != "" && slices.Contains([]string{id, identity.UserId.Name, identity.UserId.Email}, name)
			isPartial = isPartial || strings.Contains(strings.ToLower(id), strings.ToLower(name))
		}
		if isExact {
			exact = append(exact, entity)
		} else if isPartial {
			partial = append(partial, entity)
		}
	}
	if len(exact) == 0 {
		exact = partial
	}
	switch {
	case len(owners) == 0:
		return nil, fault.Fixable("the keyring has only public keys; export the key with `gpg --export-secret-keys`")
	case len(exact) == 0:
		return nil, fault.Fixable("the keyring has no secret key for %q; name one of %s", name, strings.Join(owners, ", "))
	case len(exact) > 1:
		return nil, fault.Fixable("the keyring has %w that fit; name one of %s", ErrSeveralKeys, strings.Join(owners, ", "))
	}
	return exact[0], nil
}

func keyOwner(entity *openpgp.Entity) string {
	if identity := entity.PrimaryIdentity(); identity != nil {
		return fmt.Sprintf("%q", identity.Name)
	}
	return entity.PrimaryKey.KeyIdString()
}

// Sign returns the provenance file for the archive's very bytes, under its proper file name.
func (s *Signer) Sign(a *Archive) ([]byte, error) {
	metadata, err := yaml.Marshal(a.Metadata)
	if err != nil {
		return nil, err
	}
	sums, err := yaml.Marshal(map[string]map[string]string{"files": {a.FileName(): "sha256:" + a.Digest}})
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	message, err := clearsign.Encode(&out, s.key, &packet.Config{DefaultHash: crypto.SHA512, Time: s.now})
	if err == nil {
		_, err = message.Write(slices.Concat(metadata, []byte("\n...\n"), sums))
		err = errors.Join(err, message.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("sign %s: %w", a.FileName(), err)
	}
	return out.Bytes(), nil
}
