package stream

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// expandLastBlock runs before any server opens the store. NATS 2.15.3 compresses a full block before the next has a
// record, and drops a block with no whole record when it starts. After a kill at that moment it would append to the
// compressed block, acknowledge, and never open the store again.
func expandLastBlock(store string) error {
	blocks := Blocks(store)
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(blocks))) {
		b, err := ReadBlock(number, blocks[number])
		if err != nil {
			return err
		}
		if b.compressed {
			return b.expandTo(blocks[number])
		}
		if _, sound := b.Next(); sound {
			return nil
		}
	}
	return nil
}

// expandTo leaves a damaged block as it is, for a salvage.
func (b *Block) expandTo(path string) error {
	records := b.rest
	for sound := false; !sound || !b.Ended(); {
		if _, sound = b.Next(); !sound {
			return nil
		}
	}
	dir := filepath.Dir(path)
	if err := errors.Join(WriteSynced(path+".tmp", records), os.RemoveAll(filepath.Join(dir, indexFile)), syncDir(dir)); err != nil {
		return err
	}
	return errors.Join(os.Rename(path+".tmp", path), syncDir(dir))
}
