package trials

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/kernfit/kernfit/tune"
)

var (
	leadingNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	relations     = []struct {
		text     string
		relation tune.Relation
	}{{"<=", tune.AtMost}, {">=", tune.AtLeast}, {"==", tune.Equal}, {"=", tune.Equal}, {"≤", tune.AtMost}, {"≥", tune.AtLeast}}
)

// A linear is a weighted sum of names, plus a constant.
type linear struct {
	terms    map[string]float64
	constant float64
}

// A scanner reads a constraint. It knows the names, so they need no quotes.
type scanner struct {
	rest  string
	names []string
}

// ParseConstraints reads a comparison of sums, such as "a + 2*b <= 1", or a chain
// of them, such as "1 <= cost <= 3".
func ParseConstraints(text string, names []string) (constraints []tune.Constraint, err error) {
	s := &scanner{strings.TrimSpace(text), names}
	left, err := s.sum()
	if err != nil {
		return nil, err
	}
	for s.rest != "" || len(constraints) == 0 {
		relation, err := s.relation()
		if err != nil {
			return nil, err
		}
		right, err := s.sum()
		if err != nil {
			return nil, err
		}
		constraints = append(constraints, compare(left, relation, right))
		left = right
	}
	return constraints, nil
}

// compare gathers the names on the left, and the constants on the right.
func compare(left linear, relation tune.Relation, right linear) tune.Constraint {
	terms := maps.Clone(left.terms)
	for name, weight := range right.terms {
		terms[name] -= weight
	}
	maps.DeleteFunc(terms, func(_ string, weight float64) bool { return weight == 0 })
	return tune.Constraint{Terms: terms, Relation: relation, Bound: right.constant - left.constant}
}

// skip passes over the text, if that comes next.
func (s *scanner) skip(text string) bool {
	rest, found := strings.CutPrefix(s.rest, text)
	s.rest = strings.TrimSpace(rest)
	return found
}

func (s *scanner) relation() (tune.Relation, error) {
	for _, r := range relations {
		if s.skip(r.text) {
			return r.relation, nil
		}
	}
	if s.rest == "" {
		return 0, errors.New("it needs <=, >= or =")
	}
	return 0, fmt.Errorf("expected +, -, <=, >= or = at %q", s.rest)
}

func (s *scanner) sum() (linear, error) {
	sum := linear{terms: map[string]float64{}}
	for first := true; ; first = false {
		sign := 1.0
		if s.skip("-") {
			sign = -1
		} else if !s.skip("+") && !first {
			return sum, nil
		}
		name, weight, err := s.term()
		switch {
		case err != nil:
			return sum, err
		case name == "":
			sum.constant += sign * weight
		default:
			sum.terms[name] += sign * weight
		}
	}
}

// term reads a product of numbers and at most one name: 2*a, 2a, a/2 or 2.
func (s *scanner) term() (name string, weight float64, err error) {
	weight = 1
	for dividing := false; ; {
		if next := s.name(); next == "" {
			factor, err := s.number()
			switch {
			case err != nil:
				return "", 0, err
			case dividing:
				weight /= factor
			default:
				weight *= factor
			}
		} else if name != "" || dividing {
			return "", 0, fmt.Errorf("it is not linear in %q; have the trial print that quantity as an output, and bound that", next)
		} else {
			name = next
			s.skip(next)
		}
		dividing = s.skip("/")
		if !dividing && !s.skip("*") && (name != "" || s.name() == "") {
			return name, weight, nil
		}
	}
}

// name returns the longest name that comes next as a whole word, if any does.
func (s *scanner) name() (longest string) {
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for _, name := range s.names {
		if after, ok := strings.CutPrefix(s.rest, name); ok && len(name) > len(longest) && strings.IndexFunc(after, inWord) != 0 {
			longest = name
		}
	}
	return longest
}

func (s *scanner) number() (float64, error) {
	text := leadingNumber.FindString(s.rest)
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("expected a number or one of %q at %q", s.names, s.rest)
	}
	s.skip(text)
	return v, nil
}
