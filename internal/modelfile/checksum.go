package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
)

// checksum is of what a file says and not of its text, so that a tool may indent
// it or sort its keys. It follows the order of the fields in this package's types
// and in model.Spec: add fields that are left out when empty, and move none.
func checksum(f File) (string, error) {
	const hashedAtOnce = 1024 // numbers
	hash := sha256.New()
	// Rows are hashed as bits, which is many times as fast as spelling them.
	withoutRows := func(g *GP) *GP {
		if g == nil {
			return nil
		}
		lists := []Numbers{g.Data.X, g.Data.Y, g.Data.NoiseVar}
		if len(g.Data.Pseudo) > 0 {
			lists = append(lists, g.Data.Pseudo)
		}
		for _, list := range lists {
			bits := binary.LittleEndian.AppendUint64(nil, uint64(len(list)))
			for chunk := range slices.Chunk(list, hashedAtOnce) {
				for _, v := range chunk {
					bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(v+0)) // −0 is 0
				}
				hash.Write(bits)
				bits = bits[:0]
			}
		}
		rest := *g
		rest.Data = Data{Gaps: g.Data.Gaps, Doubt: g.Data.Doubt, Censored: g.Data.Censored}
		return &rest
	}
	var strip func(File) File
	strip = func(f File) File {
		f.GP, f.Targets = withoutRows(f.GP), slices.Clone(f.Targets)
		if f.Mixture != nil {
			mixture := *f.Mixture
			mixture.Experts = slices.Clone(mixture.Experts)
			for k, e := range mixture.Experts {
				mixture.Experts[k].GP = withoutRows(e.GP)
			}
			f.Mixture = &mixture
		}
		for k, target := range f.Targets {
			f.Targets[k] = strip(target)
		}
		return f
	}
	f.Checksum = ""
	var text bytes.Buffer
	err := json.NewEncoder(&text).Encode(strip(f))
	// A byte that is not UTF-8 is written as this escape, and read back as the character.
	hash.Write(bytes.ReplaceAll(text.Bytes(), []byte(`\ufffd`), []byte("\ufffd")))
	return hex.EncodeToString(hash.Sum(nil)), err
}
