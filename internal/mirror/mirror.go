// Package mirror joins the public types to the internal ones that they stand for.
//
// A public type declares its own fields, so that go doc can show them, and Of fills those
// from the internal fields of the same names. What users are not to see goes in a Box.
package mirror

import "reflect"

// Of returns from as a To, sharing no map, slice or pointer that an exported field leads
// to. A field that from lacks stays zero. Fields of one name must be of one kind.
func Of[To, From any](from From) (to To) {
	fill(reflect.ValueOf(&to).Elem(), reflect.ValueOf(&from).Elem())
	return to
}

func fill(to, from reflect.Value) {
	switch kind := to.Kind(); {
	case from.IsZero():
	case kind == reflect.Struct:
		fillStruct(to, from)
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		fill(to.Elem(), from.Elem())
	case kind == reflect.Slice:
		fillSlice(to, from)
	case kind == reflect.Map:
		to.Set(reflect.MakeMapWithSize(to.Type(), from.Len()))
		for key, value := range from.Seq2() {
			own := reflect.New(to.Type().Elem()).Elem()
			fill(own, value)
			to.SetMapIndex(key.Convert(to.Type().Key()), own)
		}
	default:
		to.Set(from.Convert(to.Type()))
	}
}

func fillStruct(to, from reflect.Value) {
	if to.Type() == from.Type() {
		to.Set(from) // for the unexported fields
	} else if box, ok := reflect.TypeAssert[keeper](to.Addr()); ok {
		box.keep(from)
	}
	for field, value := range to.Fields() {
		if source := from.FieldByName(field.Name); field.IsExported() && source.IsValid() {
			fill(value, source)
		}
	}
}

func fillSlice(to, from reflect.Value) {
	to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
	if element := to.Type().Elem(); element == from.Type().Elem() && element.Kind() <= reflect.Float64 {
		reflect.Copy(to, from) // numbers, of which there may be one for each row
		return
	}
	for i := range from.Len() {
		fill(to.Index(i), from.Index(i))
	}
}
