// Package merkle is the Merkle tree over a ledger's events (RFC 6962), and the key that signs its root.
//
// A leaf is made from an event's hash, and not from its bytes. An erased event keeps its hash, so an erasure
// changes no root and no proof.
package merkle

import (
	"encoding/hex"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/ledger"
)

// MaxLeaves bounds the size of a tree that a file may claim. Package tlog overflows near the end of an int64.
const MaxLeaves = 1e18

// Leaf gives the leaf of the event with a hash.
func Leaf(event ledger.Hash) tlog.Hash {
	raw, _ := hex.DecodeString(string(event)) // A malformed hash gives a leaf that no tree has.
	return tlog.RecordHash(raw)
}

// Edge is all that must be remembered of a tree to add to it: the roots of its full subtrees, largest first.
// A tree of n leaves has one for each bit of n that is set.
type Edge []tlog.Hash

// Add appends the event that comes next. It appends to completed the root of each subtree that ends with that
// event, by level: the leaf, its parent if it is a right child, and so on.
func (e *Edge) Add(event ledger.Head, completed []tlog.Hash) []tlog.Hash {
	edge, hash := *e, Leaf(event.Hash)
	completed = append(completed, hash)
	for size := event.Seq; size%2 == 0; size /= 2 {
		last := len(edge) - 1
		edge, hash = edge[:last], tlog.NodeHash(edge[last], hash)
		completed = append(completed, hash)
	}
	*e = append(edge, hash)
	return completed
}

// Root gives the hash of the whole tree.
func (e Edge) Root() tlog.Hash {
	if len(e) == 0 {
		empty, _ := tlog.TreeHash(0, nil) // It reads nothing.
		return empty
	}
	root := e[len(e)-1]
	for _, left := range slices.Backward(e[:len(e)-1]) {
		root = tlog.NodeHash(left, root)
	}
	return root
}
