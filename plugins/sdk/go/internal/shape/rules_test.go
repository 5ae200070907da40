package shape

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// sample is a random struct type with a value of it.
type sample struct {
	chance
	t *testing.T
	// value points to the value.
	value reflect.Value
}

func forEachSample(t *testing.T, test func(sample)) {
	for seed := range uint64(500) {
		c := chance{rand.New(rand.NewPCG(seed, 13))}
		value := reflect.New(c.structType(4))
		c.fill(value.Elem(), 3)
		if test(sample{c, t, value}); t.Failed() {
			t.Fatalf("with seed %d, and the type %s", seed, value.Elem().Type())
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s sample) shape(use Use) *Shape   { return must(Of(s.value.Elem().Type(), use)) }
func (s sample) schema(use Use) object  { return must(Parse(must(s.shape(use).Schema()))).(object) }
func (s sample) encoded(use Use) string { return must(s.shape(use).Encode(s.value.Interface())) }
func (s sample) parsed(use Use) any     { return must(Parse(s.encoded(use))) }
func (s sample) decode(use Use, parsed any) (reflect.Value, error) {
	decoded := reflect.New(s.value.Elem().Type())
	return decoded, s.shape(use).Decode(parsed, decoded.Interface())
}

func TestValuesCrossUnchanged(t *testing.T) {
	forEachSample(t, func(s sample) {
		for out, in := range map[Use]Use{Output: Input, Save: Load} {
			if decoded, err := s.decode(in, s.parsed(out)); err != nil || !same(s.value, decoded) {
				t.Errorf("%s came back as %+v, %v", s.encoded(out), decoded.Elem(), err)
			}
		}
	})
}

func TestResultsFitTheirSchemasAndClientsTakeThose(t *testing.T) {
	forEachSample(t, func(s sample) {
		for _, use := range []Use{Input, Output} {
			schema := s.schema(use)
			if !fits(schema, schema, s.parsed(Output)) {
				t.Errorf("%s does not fit %v", s.encoded(Output), schema)
			}
			if found := rejectedForms(schema); found != nil {
				t.Errorf("%v has %q", schema, found)
			}
		}
	})
}

// spoil changes or removes one thing somewhere in a parsed value.
func (c chance) spoil(value any) any {
	if inner := members(value); len(inner) > 0 && c.IntN(8) > 0 {
		name := pick(c, slices.Sorted(maps.Keys(inner))...)
		if inner[name] = c.spoil(inner[name]); c.IntN(6) == 0 {
			delete(inner, name)
		}
		return inner
	}
	if inner := items(value); len(inner) > 0 && c.IntN(8) > 0 {
		at := c.IntN(len(inner))
		inner[at] = c.spoil(inner[at])
		return inner
	}
	numbers := pick[json.Number](c, "5.0", "0.5", "-1", "1e2", "128", "65536", "-0")
	return pick[any](c, true, numbers, numbers, []any{}, []any{nil}, object{})
}

// Strings are not among the changes, since a schema cannot say which of them a type's method takes.
func TestTheSchemaAndTheTypeAcceptTheSame(t *testing.T) {
	verdicts := map[bool]int{}
	forEachSample(t, func(s sample) {
		spoiled, schema := s.spoil(s.parsed(Output)), s.schema(Input)
		_, err := s.decode(Input, spoiled)
		if verdicts[err == nil]++; fits(schema, schema, spoiled) != (err == nil) {
			t.Errorf("the type says %v of %v, and its schema is %v", err, spoiled, schema)
		}
	})
	if verdicts[true] < 100 || verdicts[false] < 100 {
		t.Errorf("one verdict is too rare to be tested: %v", verdicts)
	}
}

func TestAnIntegerIsReadExactlyInAnySpelling(t *testing.T) {
	c := chance{rand.New(rand.NewPCG(1, 13))}
	for range 5000 {
		digits := fmt.Sprint(pick(c, 0, 5, 1<<53+1, 1<<63-1, 1<<63, c.Uint64()>>c.IntN(64)))
		text := pick(c, "", "-") + digits + pick(c, "", ".0", ".000", ".5", ".10") + pick(c, "", "e0", "E+1", "e-1", "e-3", "e30")
		want, _ := new(big.Rat).SetString(text)
		got, err := Unmarshal[int64](text, Input)
		if fits := want.IsInt() && want.Num().IsInt64(); fits != (err == nil) || fits && got != want.Num().Int64() {
			t.Fatalf("%s was read as %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"1e99999999999999999999", "1e-99999999999999999999", "1" + strings.Repeat("0", 400)} {
		if got, err := Unmarshal[uint64](text, Input); err == nil {
			t.Errorf("%s was read as %d", text, got)
		}
	}
}
