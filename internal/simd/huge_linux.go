package simd

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for the whole 2 MB pages inside s. Streaming through
// small pages stalls the prefetcher, and the TLB, at every 4 KB.
func preferHugePages(s []float64) {
	const huge = 2 << 20
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), 8*len(s))
	if skip := int(-uintptr(unsafe.Pointer(&s[0])) % huge); len(bytes) >= skip+huge {
		_ = unix.Madvise(bytes[skip:skip+(len(bytes)-skip)/huge*huge], unix.MADV_HUGEPAGE) // only advice
	}
}
