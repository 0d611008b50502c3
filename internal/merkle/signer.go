package merkle

import (
	"crypto/rand"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/planledger/planledger/ledger"
)

// The kinds of query that give a [ledger.TreeHead]. The projections answer the first, and the host signs that
// answer for the second.
const (
	HeadQuery       = "tree"
	SignedHeadQuery = "signed-tree"
)

// keyName names every ledger's key, and is the first line of what it signs.
const keyName = "planledger"

// Key is a ledger's Ed25519 key, in the text forms of package note.
type Key struct {
	Public  string `json:"public"`
	Private string `json:"private"`
}

// NewKey makes a key.
func NewKey() (k Key, err error) {
	k.Private, k.Public, err = note.GenerateKey(rand.Reader, keyName)
	return k, err
}

func signedText(h ledger.TreeHead) string {
	return fmt.Sprintf("%s\n%d\n%s\n%s\n", keyName, h.Seq, h.Root, h.Hash)
}

// signatureLine is how a signed note goes on after its text.
const signatureLine = "\n— " + keyName + " "

// Sign adds the key's signature to a head.
func (k Key) Sign(h ledger.TreeHead) (ledger.TreeHead, error) {
	signer, err := note.NewSigner(k.Private)
	if err != nil {
		return h, err
	}
	signed, err := note.Sign(&note.Note{Text: signedText(h)}, signer)
	if err != nil {
		return h, err
	}
	_, signature, _ := strings.Cut(string(signed), signatureLine)
	h.Signer, h.Signature = k.Public, strings.TrimSpace(signature)
	// This catches a key whose halves do not belong together.
	return h, CheckSignature(h)
}

// CheckSignature checks that a head was signed by the key that it names.
func CheckSignature(h ledger.TreeHead) error {
	verifier, err := note.NewVerifier(h.Signer)
	if err == nil {
		_, err = note.Open([]byte(signedText(h)+signatureLine+h.Signature+"\n"), note.VerifierList(verifier))
	}
	return err
}

// IsPublicKey reports whether text is the public half of a key.
func IsPublicKey(text string) bool {
	verifier, err := note.NewVerifier(text)
	return err == nil && verifier.Name() == keyName
}
