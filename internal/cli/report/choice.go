package report

import (
	"fmt"
	"strings"

	"github.com/kernfit/kernfit/experts"
)

// choice says what was chosen, what each part gained, and how to state that model.
func (f *fit) choice(most int) []fact {
	if _, mixture := f.model.(*experts.Mixture); mixture { // which does not record what was chosen for it
		return nil
	}
	if !f.record.Chosen {
		return []fact{{"Chosen", "nothing: the model is as stated. Add --auto to choose the rest from the data"}}
	}
	var facts []fact
	for _, step := range f.record.Steps {
		why := fmt.Sprintf("nll lower by %.1f", step.Gain)
		if step.Gain == 0 {
			why = "as suits such a table"
		} else if step.Gain < 0 {
			why = "which is safer away from the rows"
		}
		facts = append(facts, fact{"", fmt.Sprintf("%s (%s)", step.Description, why)})
	}
	if facts == nil {
		facts = []fact{{"", "nothing more: no change clearly paid"}}
	}
	facts = head(facts, most, func(more string) fact { return fact{"", more} })
	facts[0].Name = "Chosen"
	words := Flags(f.model)
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return append(facts, fact{"As flags", strings.Join(words, " ")})
}
