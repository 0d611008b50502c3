package stream

import (
	"bytes"
	"io"
	"os"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats-server/v2/server"
)

// NATS compresses a block file once it is full. The file is then:
//
//	"cmp" algorithm(1) size(varint) S2(the records, less their last checksum) checksum(8)
const lastChecksum = 8

// ReadBlockFile gives the records of a block file, and whether it was compressed. Of a damaged file it gives the records
// before the damage and then a torn one, so that the caller can tell which event is the first to be lost.
func ReadBlockFile(path string) (records []byte, compressed bool, err error) {
	data, err := os.ReadFile(path)
	var info server.CompressionInfo
	start, _ := info.UnmarshalMetadata(data) // With a spoilt header, the file does not read as a record either.
	end := len(data) - lastChecksum
	if err != nil || start == 0 || start > end {
		return data, false, err
	}
	plain := bytes.NewBuffer(make([]byte, 0, min(info.OriginalSize, 2*server.FileStoreMaxBlkSize)+bytes.MinRead))
	_, _ = io.Copy(plain, s2.NewReader(bytes.NewReader(data[start:end]))) // S2 gives no chunk that fails its own checksum.
	return append(plain.Bytes(), data[end:]...), true, nil
}

// CompressBlock gives the file that NATS would make of a full block's records.
func CompressBlock(records []byte) ([]byte, error) {
	packed, err := server.S2Compression.Compress(records)
	info := server.CompressionInfo{Algorithm: server.S2Compression, OriginalSize: uint64(len(records))}
	return append(info.MarshalMetadata(), packed...), err
}
