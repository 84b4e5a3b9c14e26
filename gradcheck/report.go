package gradcheck

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"
)

// Verdict is the outcome of a check.
type Verdict int

const (
	// Inconclusive means that finite differences can neither confirm nor refute the derivative.
	Inconclusive Verdict = iota
	// Pass means that the derivative is right to within the tolerance.
	Pass
	// Fail means that the derivative is wrong by more than the tolerance and than noise explains.
	Fail
)

// String returns "pass", "fail" or "inconclusive".
func (v Verdict) String() string {
	switch v {
	case Pass:
		return "pass"
	case Fail:
		return "fail"
	default:
		return "inconclusive"
	}
}

// MarshalText returns the same word as String.
func (v Verdict) MarshalText() ([]byte, error) {
	return []byte(v.String()), nil
}

// Parameter is the check of one partial derivative.
type Parameter struct {
	Name     string
	Analytic float64 // from Grad
	Numeric  float64 // from Func; NaN if it is not finite at or beside x
	Error    float64 // estimated bound on the error of Numeric; +Inf if there is none
	Verdict  Verdict
	Reason   string // why it did not pass
}

// Report is the result of [Check].
type Report struct {
	// Verdict is Fail if any parameter fails, and Pass if there are some and all pass.
	Verdict    Verdict
	Value      float64 // of the function at x
	Parameters []Parameter
}

func overall(parameters []Parameter) Verdict {
	if len(parameters) == 0 {
		return Inconclusive
	}
	verdict := Pass
	for _, p := range parameters {
		if p.Verdict == Fail {
			return Fail
		}
		if p.Verdict == Inconclusive {
			verdict = Inconclusive
		}
	}
	return verdict
}

// String returns the verdict, a table of the parameters, and the reason for each that did not pass.
func (r Report) String() string {
	if len(r.Parameters) == 0 {
		return fmt.Sprintf("gradient check: %v: there are no parameters", r.Verdict)
	}
	var table, reasons strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "parameter\tanalytic\tnumeric\terror\tverdict")
	for _, p := range r.Parameters {
		fmt.Fprintf(w, "\n%s\t%.8g\t%.8g\t%.0e\t%v", p.Name, p.Analytic, p.Numeric, p.Error, p.Verdict)
		if p.Reason != "" {
			fmt.Fprintf(&reasons, "\n%s: %s", p.Name, p.Reason)
		}
	}
	_ = w.Flush() // a Builder never fails
	return fmt.Sprintf("gradient check: %v\n%s%s", r.Verdict, &table, &reasons)
}

// mismatch describes a failed derivative in the terms that point to its usual causes.
func mismatch(p Parameter) string {
	ratio := p.Analytic / p.Numeric
	switch {
	case !finite(p.Analytic):
		return "the analytic derivative is not finite, though the function is smooth"
	case p.Analytic == 0:
		return "the analytic derivative is zero, but the function depends on this parameter"
	case math.Abs(p.Numeric) <= p.Error:
		return "the function is level in this parameter, but the analytic derivative is not zero"
	case math.Abs(ratio+1) < 1e-3:
		return "the analytic derivative has the right size but the wrong sign"
	case ratio < 0:
		return fmt.Sprintf("the analytic derivative has the wrong sign, and is %.4g times the numeric one", ratio)
	case math.Abs(ratio-1) < 0.1:
		return fmt.Sprintf("the analytic derivative is off by %+.2g%%", 100*(ratio-1))
	default:
		return fmt.Sprintf("the analytic derivative is %.4g times the numeric one", ratio)
	}
}
