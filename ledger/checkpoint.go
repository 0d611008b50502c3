package ledger

// TreeHead is a head, with the root of the Merkle tree over the events up to it.
type TreeHead struct {
	Head
	// Root is in base64. A checkpoint of the chain alone has none.
	Root string `json:"root,omitempty"`
	// Signer is the public half of the ledger's key, and Signature covers the head and the root.
	// Only the ledger's host can set them.
	Signer    string `json:"signer,omitempty"`
	Signature string `json:"signature,omitempty"`
}
