package pages

import (
	"syscall"
	"unsafe"
)

const (
	// populateWrite is MADV_POPULATE_WRITE. It changes no byte of memory.
	populateWrite = 23
	// startHeap is about what a short command allocates in all.
	startHeap = 3 << 20
	// An allocation this large is put at the end of a young heap.
	largeObject = 40 << 10
)

// Nothing waits for the goroutine, and its call may fail: on a kernel before 5.14,
// or where the mapped heap ends sooner. The pages then come as they always do.
func init() {
	last := make([]byte, largeObject)
	go func() {
		end := uintptr(unsafe.Pointer(&last[0])) &^ uintptr(syscall.Getpagesize()-1)
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, end, startHeap, populateWrite)
	}()
}
