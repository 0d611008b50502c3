package projections

import "testing"

// The values are those of the released program.
func TestTheChecksumsOfPlansAndBlocksNeverChange(t *testing.T) {
	for of, want := range map[table]uint64{plans: 0x86ee30cdca3d2466, blocks: 0x2827be0a4a83b991} {
		if got := of.checksum(12, []byte("row")); got != want {
			t.Errorf("a row of %s has the checksum %#x, want %#x", of, got, want)
		}
	}
}
