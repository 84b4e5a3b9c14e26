// Package memory tells how much more memory this process can allocate.
package memory

import (
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
)

// unlimited is what a source that knows of no limit reports.
const unlimited = math.MaxInt

// Available returns the bytes that this process can still allocate: the least
// that the machine, the container and GOMEMLIMIT allow. Memory that the Go heap
// holds idle counts as available, and garbage not yet collected does not.
// The result fits an int, and is math.MaxInt where no limit is known.
func Available() uint64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	held := samples[0].Value.Uint64() - samples[1].Value.Uint64()
	idle := samples[2].Value.Uint64()
	goLimit := uint64(max(debug.SetMemoryLimit(-1), 0))
	return min(systemHeadroom(held)+idle, remaining(goLimit, held-idle), unlimited)
}

// remaining returns total − used, or zero if more than the total is used.
func remaining(total, used uint64) uint64 {
	return total - min(total, used)
}

// Format writes a size in decimal units, such as "3.2 GB".
func Format(bytes uint64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, prefixes := float64(bytes)/1000, "kMGTPE"
	for size >= 999.95 { // would round to 1000.0
		size, prefixes = size/1000, prefixes[1:]
	}
	return fmt.Sprintf("%.1f %cB", size, prefixes[0])
}
