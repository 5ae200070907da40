package shape

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

type search struct {
	Query   string   `json:"query" description:"What to find." min:"1" max:"3"`
	Limit   *int     `json:"limit" default:"10" min:"1"`
	Page    *uint8   `json:"page"`
	Colours []string `json:"colours,omitempty" enum:"red, green" max:"2"`
	Exact   bool     `json:"exact" default:"false" title:"Exact"`
}

func TestTagsMakeTheSchema(t *testing.T) {
	want := `{"type":"object","properties":{` +
		`"query":{"type":"string","description":"What to find.","minLength":1,"maxLength":3},` +
		`"limit":{"anyOf":[{"type":"integer","minimum":1},{"type":"null"}],"default":10},` +
		`"page":{"type":"integer","minimum":0,"maximum":255},` +
		`"colours":{"type":"array","items":{"type":"string","enum":["red","green"]},"maxItems":2},` +
		`"exact":{"type":"boolean","title":"Exact","default":false}},"required":["query"]}`
	if got := must(must(For[search](Input)).Schema()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheOfficialSDKsTagDescribesWhereNoOtherDoes(t *testing.T) {
	type fetch struct {
		Path     string `json:"path" jsonschema:"the path to fetch, such as /?a=1"`
		Both     string `json:"both" jsonschema:"theirs" description:"ours"`
		Settings string `json:"settings" jsonschema:"required,enum=a b"`
	}
	want := `{"type":"object","properties":{` +
		`"path":{"type":"string","description":"the path to fetch, such as /?a=1"},` +
		`"both":{"type":"string","description":"ours"},` +
		`"settings":{"type":"string"}},"required":["path","both","settings"]}`
	if got := must(must(For[fetch](Input)).Schema()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestNullClearsOnlyWhatHasADefault(t *testing.T) {
	absent := must(Unmarshal[search](`{"query":"€€€"}`, Input))
	cleared := must(Unmarshal[search](`{"query":"a","limit":null,"page":null,"colours":null,"exact":null}`, Input))
	if *absent.Limit != 10 || !reflect.DeepEqual(cleared, search{Query: "a"}) {
		t.Errorf("got %+v and %+v", absent, cleared)
	}
	if got := must(Marshal(cleared, Output)); got != `{"query":"a","limit":null,"exact":false}` {
		t.Errorf("got %s", got)
	}
}

func TestWrongArgumentsAreNamed(t *testing.T) {
	for text, part := range map[string]string{
		`{"QUERY":"a"}`:                          "`query` is required",
		`{"query":null}`:                         "`query` must be a string",
		`{"query":"four"}`:                       "`query` must be at most 3 characters long",
		`{"query":"a","limit":0}`:                "`limit` must be at least 1",
		`{"query":"a","limit":1.5}`:              "`limit` must be an integer",
		`{"query":"a","page":256}`:               "`page` must be from 0 to 255",
		`{"query":"a","colours":["red","blue"]}`: "`colours.1` must be one of red, green",
		`[]`:                                     "the value must be an object",
		`{} {}`:                                  "more after",
	} {
		_, err := Unmarshal[search](text, Input)
		wantError(t, err, part)
	}
	_, err := Unmarshal[map[int]bool](`{"1":true,"1.0":false}`, Input)
	wantError(t, err, "another spelling")
	_, err = Unmarshal[float32](`1e39`, Input)
	wantError(t, err, "too large")
	_, err = Unmarshal[time.Time](`"2030-01-31T09:00:00"`, Input)
	wantError(t, err, "with an offset")
	_, err = Unmarshal[[]byte](`"%"`, Input)
	wantError(t, err, "Base64")
}

func TestResultsThatJSONCannotCarryAreRefused(t *testing.T) {
	loop := &tree{}
	loop.Next = loop
	var self any
	self = &self
	for _, c := range []struct {
		value any
		part  string
	}{
		{object{"a": []float64{1, math.NaN()}}, "`a.1` is NaN"},
		{float32(math.Inf(-1)), "the value is -Inf"},
		{tree{Name: "\xff"}, "`name` is not valid UTF-8"},
		{object{"\xff": 1}, "has a key that is not valid UTF-8"},
		{json.RawMessage("\"\xff\""), "not valid UTF-8"},
		{json.RawMessage("{"), "cannot be written"},
		{json.Number("NaN"), "cannot be written"},
		{time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), "cannot be written"},
		{object{"f": func() {}}, "`f` cannot be written: func() has no JSON form"},
		{struct{ hidden int }{1}, "no exported field"},
		{search{}, "`query` must be at least 1"},
		{loop, "holds itself"},
		{self, "holds itself"},
	} {
		_, err := Marshal(c.value, Output)
		wantError(t, err, c.part)
	}
}

func TestResultsKeepWhatTheyMean(t *testing.T) {
	huge, _ := new(big.Int).SetString("123456789012345678901234567890", 10)
	for _, c := range []struct {
		value any
		want  string
	}{
		{tree{}, `{"name":"","children":[]}`},
		{object{"a": nil, "b": []*int{nil}, "c": map[string]int(nil), "d": []byte(nil)}, `{"a":null,"b":[null],"c":{},"d":""}`},
		{[]float64{5, 1e20, 1e-7}, `[5,1e+20,1e-07]`},
		{float32(0.1), `0.1`},
		{embedding{Base: Base{1, "hidden"}, Skipped: 2}, `{"id":1,"name":false}`},
		{huge, huge.String()},
		{time.Date(1900, 1, 1, 0, 19, 32, 0, time.FixedZone("AMT", 1172)), `"1900-01-01T00:00:00Z"`},
	} {
		if got, err := Marshal(c.value, Output); got != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestAStoredValueOutlivesChangesToItsType(t *testing.T) {
	if got := must(Unmarshal[search](`{"gone":1,"colours":["blue"]}`, Load)); !reflect.DeepEqual(got, search{Colours: []string{"blue"}}) {
		t.Errorf("got %+v", got)
	}
}

func TestADefaultIsNotSharedBetweenCalls(t *testing.T) {
	type defaulted struct {
		Filter object `default:"{\"tags\":[1]}"`
	}
	shape := must(For[defaulted](Input))
	for range 2 {
		var got defaulted
		if err := shape.Decode(object{}, &got); err != nil || got.Filter["tags"].([]any)[0] != 1.0 {
			t.Fatalf("got %v, %v", got, err)
		}
		got.Filter["tags"].([]any)[0] = "changed"
	}
}

func TestTypesWithoutAJSONFormAreRefused(t *testing.T) {
	field := func(typ reflect.Type, tag string) reflect.Type {
		return reflect.StructOf([]reflect.StructField{{Name: "F", Type: typ, Tag: reflect.StructTag(tag)}})
	}
	type lower struct{ name string }
	type described struct {
		Kept int
		lost int `description:"Never set."`
	}
	type other struct{ Note string }
	type another struct{ Note string }
	type endless struct {
		Next *endless `default:"{}"`
	}
	number := reflect.TypeFor[uint8]()
	for typ, part := range map[reflect.Type]string{
		field(reflect.TypeFor[chan int](), ""):     "the field F: chan int has no JSON form",
		field(reflect.TypeFor[fmt.Stringer](), ""): "interface with methods",
		field(reflect.TypeFor[**int](), ""):        "points to a pointer",
		reflect.TypeFor[map[bool]int]():            "keys of a map",
		reflect.TypeFor[lower]():                   "no exported field",
		reflect.TypeFor[described]():               "described.lost: it has tags but is not exported",
		reflect.TypeFor[struct{ *other }]():        "embed other itself",
		reflect.TypeFor[endless]():                 "nested too deeply",
		reflect.TypeFor[struct {
			other
			another
		}](): `also named "Note"`,
		field(number, `default:"many"`):                   `its default must be an integer, not "many"`,
		field(number, `default:"null"`):                   "its default is null",
		field(number, `default:"3" enum:"1,2"`):           "its default is wrong: must be one of 1,2",
		field(number, `enum:"1,300"`):                     `its enum has "300"`,
		field(number, `min:"2" max:"1"`):                  "its min is above its max",
		field(reflect.TypeFor[bool](), `min:"1"`):         "its min needs a number",
		field(reflect.TypeFor[[]int](), `json:",string"`): `the option "string"`,
	} {
		_, err := Of(typ, Input)
		wantError(t, err, part)
	}
}
