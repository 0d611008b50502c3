package filestore

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"strconv"

	"github.com/planledger/planledger/ledger"
)

// NATS leaves a removed message in its blocks and in the Raft log for a while. So a file is stored under one hash of its
// name, and encrypted with another. Once no event holds that name, what is left of the file cannot be read.

// keyOf is the key of a file's entry.
func keyOf(f ledger.File) string { return string(ledger.HashOf([]byte("entry " + f))) }

func chunkKey(key string, chunk int) string { return key + "." + strconv.Itoa(chunk) }

func cipherOf(f ledger.File) cipher.AEAD {
	secret := sha256.Sum256([]byte("cipher " + f))
	block, _ := aes.NewCipher(secret[:])           // It refuses only a key of another length.
	aead, _ := cipher.NewGCMWithRandomNonce(block) // It refuses only another cipher.
	return aead
}

func seal(f ledger.File, chunk int, data []byte) []byte {
	return cipherOf(f).Seal(nil, nil, data, []byte(strconv.Itoa(chunk)))
}

func unseal(f ledger.File, chunk int, sealed []byte) ([]byte, error) {
	return cipherOf(f).Open(nil, nil, sealed, []byte(strconv.Itoa(chunk)))
}
