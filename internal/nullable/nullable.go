// Package nullable carries through JSON the numbers that it has no words for.
package nullable

import (
	"encoding/json"
	"math"
)

// Float is written as null if it is NaN or infinite, and null is read as NaN.
type Float float64

// MarshalJSON implements json.Marshaler.
func (v Float) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(v))
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Float) UnmarshalJSON(text []byte) error {
	*v = Float(math.NaN()) // which null leaves as it is
	return json.Unmarshal(text, (*float64)(v))
}

// Convert turns a list of float64 into one of Float, or back. Nil stays nil.
func Convert[To, From ~float64](from []From) (to []To) {
	for _, v := range from {
		to = append(to, To(v))
	}
	return to
}
