//go:build !linux

package simd

func preferHugePages([]float64) {}
