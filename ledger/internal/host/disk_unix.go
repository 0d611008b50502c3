//go:build unix

package host

import "golang.org/x/sys/unix"

// FreeBytes gives the free space of the disk that holds dir.
func FreeBytes(dir string) (uint64, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	return fs.Bavail * uint64(fs.Bsize), err
}
