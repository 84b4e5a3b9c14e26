package memory

import (
	"fmt"
	"runtime"
)

// small jobs are not worth the time that asking the system takes.
const small = 16 << 20

// Require refuses a job, named for the message, whose bytes are not available.
func Require(bytes uint64, job string) error {
	if bytes < small || bytes <= Available() {
		return nil
	}
	runtime.GC() // an earlier job's matrices may be garbage by now
	if available := Available(); bytes > available {
		return fmt.Errorf("%s needs about %s of memory, and %s is available", job, Format(bytes), Format(available))
	}
	return nil
}

// Fit returns how many jobs of that size, from 1 to most, can run at once.
func Fit(bytes uint64, most int) int {
	if bytes*uint64(most) < small {
		return most
	}
	return max(1, int(min(uint64(most), Available()/10*9/bytes)))
}
