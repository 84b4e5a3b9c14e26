// Command peers times kernfit beside other libraries, in one run, and prints the
// tables of docs/performance.md. From the repository's root:
//
//	benchmarks/peers/install
//	go run ./benchmarks/peers [-data DIR] [eval] [kernels] [predict] [fit] [million] [features] [search] [accuracy] [suites]
//
// DIR holds the public tables that docs/performance.md names. With
// KERNFIT_CPU=avx2, the peers' OpenBLAS is held to its AVX2 kernels too.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"

	"github.com/kernfit/kernfit/internal/simd"
)

func main() {
	data := flag.String("data", "", "the folder of public tables")
	largest := flag.Int("largest", 4000, "the most rows of the section eval")
	flag.Parse()
	scratch, err := os.MkdirTemp("", "kernfit-peers")
	check(err)
	defer func() { check(os.RemoveAll(scratch)) }()
	b := bench{scratch: scratch, data: *data, largest: *largest, peak: max(peak(), peak(), peak())}
	sections := map[string]func(){
		"eval": b.eval, "kernels": b.kernels, "predict": b.predict, "fit": b.fit, "million": b.million,
		"features": b.features, "search": b.search, "accuracy": b.accuracy, "suites": b.suites,
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"eval", "kernels", "predict", "fit", "million", "features"}
		if *data != "" {
			names = append(names, "search", "accuracy", "suites")
		}
	}
	fmt.Printf("%s, %s path, %d cores, peak %.0f GFLOP/s a core\n", runtime.Version(), simd.Path(), runtime.NumCPU(), b.peak/1e9)
	dropMissing()
	for _, name := range names {
		if sections[name] == nil {
			log.Panicf("there is no section %q", name)
		}
		sections[name]()
	}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
