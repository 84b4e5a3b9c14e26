package modelfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

// Params refuses a null, which would otherwise be read as zero.
type Params map[string]float64

// UnmarshalJSON implements json.Unmarshaler.
func (p *Params) UnmarshalJSON(text []byte) error {
	var values map[string]*float64
	if err := json.Unmarshal(text, &values); err != nil {
		return err
	}
	*p = Params{}
	for name, v := range values {
		if v == nil {
			return fmt.Errorf("its parameter %q is null", name)
		}
		(*p)[name] = *v
	}
	return nil
}

// Numbers is a long list. Read by reflection, it would take most of a large model's loading time.
type Numbers []float64

// UnmarshalJSON implements json.Unmarshaler. The text is valid JSON, so what it
// cannot split into numbers is no list of them.
func (n *Numbers) UnmarshalJSON(text []byte) error {
	list, ok := bytes.CutPrefix(text, []byte("["))
	list = bytes.TrimSpace(bytes.TrimSuffix(list, []byte("]")))
	if !ok || len(list) == 0 {
		return json.Unmarshal(text, (*[]float64)(n))
	}
	*n = make(Numbers, 0, 1+bytes.Count(list, []byte(",")))
	for word := range bytes.SplitSeq(list, []byte(",")) {
		v, err := strconv.ParseFloat(string(bytes.TrimSpace(word)), 64)
		if err != nil {
			return fmt.Errorf("its data holds %.20q in place of a number", word)
		}
		*n = append(*n, v)
	}
	return nil
}
