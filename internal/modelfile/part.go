package modelfile

import (
	"errors"
)

// Part is one model within a file that is written or read as a whole. Given a Part, a
// model's Save and Load pass their File through it, and no text.
type Part struct{ File }

var errNoText = errors.New("the model is not of a kind that a model file holds")

func (*Part) Write([]byte) (int, error) { return 0, errNoText }
func (*Part) Read([]byte) (int, error)  { return 0, errNoText }
