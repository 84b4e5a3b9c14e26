// Package arith holds the functions of one number that package math lacks.
package arith

import "math"

// Square returns x².
func Square(x float64) float64 { return x * x }

// Softplus returns log(1 + eˣ), without overflow.
func Softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
