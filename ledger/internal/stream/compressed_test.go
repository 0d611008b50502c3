package stream

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestADamagedCompressedBlockGivesWhatLiesBeforeTheDamage(t *testing.T) {
	var records []byte
	for i := 0; len(records) < 3<<20; i++ {
		records = fmt.Appendf(records, "record %d;", i)
	}
	file, err := CompressBlock(records)
	if err != nil {
		t.Fatal(err)
	}
	read := func() []byte {
		path := filepath.Join(t.TempDir(), "1.blk")
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		got, compressed, err := ReadBlockFile(path)
		if err != nil || !compressed {
			t.Fatalf("compressed is %v, and the error %v", compressed, err)
		}
		return got
	}
	if !bytes.Equal(read(), records) {
		t.Error("the block does not read back")
	}
	file[len(file)/2] ^= 1
	got := read()
	if sound := got[:len(got)-lastChecksum]; len(sound) == 0 || len(got) >= len(records) || !bytes.HasPrefix(records, sound) {
		t.Errorf("%d of %d bytes were read", len(got), len(records))
	}
}
