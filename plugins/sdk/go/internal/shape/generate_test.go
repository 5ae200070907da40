package shape

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"time"
)

type tree struct {
	Name     string          `json:"name"`
	Children []tree          `json:"children"`
	Next     *tree           `json:"next"`
	Links    map[string]link `json:"links,omitempty"`
}

type link struct {
	To *tree `json:"to"`
}

type Base struct {
	ID     int64  `json:"id"`
	Shadow string `json:"name"`
}

type Extension struct {
	Note string `json:"note"`
}

type embedding struct {
	Base
	*Extension
	Name    bool `json:"name"`
	Skipped int  `json:"-"`
}

type tagged struct {
	Limit  *int64   `json:"limit" default:"10"`
	Size   uint8    `json:"size,omitempty" default:"3"`
	Serial int64    `json:"serial,string"`
	Ratio  *float64 `json:"ratio,string"`
}

type nested []nested

var leaves = []reflect.Type{
	reflect.TypeFor[bool](), reflect.TypeFor[string](), reflect.TypeFor[[]byte](), reflect.TypeFor[any](),
	reflect.TypeFor[int](), reflect.TypeFor[int8](), reflect.TypeFor[int32](), reflect.TypeFor[int64](),
	reflect.TypeFor[uint16](), reflect.TypeFor[uint64](), reflect.TypeFor[float32](), reflect.TypeFor[float64](),
	reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration](), reflect.TypeFor[netip.Addr](),
	reflect.TypeFor[json.RawMessage](), reflect.TypeFor[json.Number](),
	reflect.TypeFor[tree](), reflect.TypeFor[embedding](), reflect.TypeFor[tagged](), reflect.TypeFor[nested](),
}

// chance makes types and their values from a seed.
type chance struct {
	*rand.Rand
}

func pick[T any](c chance, choices ...T) T {
	return choices[c.IntN(len(choices))]
}

func (c chance) anyType(depth int) reflect.Type {
	if depth == 0 {
		return pick(c, leaves...)
	}
	inner := c.anyType(c.IntN(depth))
	switch c.IntN(5) {
	case 0:
		// A pointer to null cannot be told from a nil one.
		if shape, _ := Of(inner, Input); !shape.takesNull() {
			return reflect.PointerTo(inner)
		}
	case 1:
		return reflect.SliceOf(inner)
	case 2:
		return reflect.ArrayOf(2, inner)
	case 3:
		return reflect.MapOf(pick(c, reflect.TypeFor[string](), reflect.TypeFor[int64](), reflect.TypeFor[netip.Addr]()), inner)
	}
	return c.structType(depth)
}

func (c chance) structType(depth int) reflect.Type {
	names := []string{"value", "Value", "VALUE", "a/b~é"}
	fields := make([]reflect.StructField, 1+c.IntN(len(names)))
	for i := range fields {
		tag := fmt.Sprintf(`json:"%s%s"`, names[i], pick(c, "", "", ",omitempty", ",omitzero"))
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: c.anyType(c.IntN(depth)), Tag: reflect.StructTag(tag)}
	}
	return reflect.StructOf(fields)
}

func (c chance) text() string {
	return pick(c, "", "null", "5", "héllo 😀", "\"\\/\n\t\x00\x1f\x7f", "<&>\u2028\uFFFD")
}

func (c chance) float() float64 {
	for {
		value := pick(c, 0, 5, -0.1, 1e-7, 1e20, 1<<53, math.MaxFloat64, 5e-324, math.Float64frombits(c.Uint64()))
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			return value
		}
	}
}

// loose makes what an interface may hold.
func (c chance) loose(depth int) any {
	if depth > 0 && c.IntN(2) == 0 {
		return pick[any](c, []any{c.loose(depth - 1), nil}, map[string]any{c.text(): c.loose(depth - 1), "gone": nil})
	}
	return pick[any](c, nil, true, c.text(), c.float(), json.Number("9007199254740993"), json.Number("-123456789012345678901234567890"))
}

func (c chance) fill(value reflect.Value, depth int) {
	switch target := value.Addr().Interface().(type) {
	case *time.Time:
		zone := time.FixedZone("", pick(c, 0, 9*3600, -12600, 1172))
		*target = time.Unix(c.Int64N(1<<36)-1<<35, pick(c, 0, c.Int64N(1e9))).In(zone)
	case *netip.Addr:
		*target = netip.MustParseAddr(pick(c, "192.0.2.1", "2001:db8::1"))
	case *json.RawMessage:
		*target = json.RawMessage(pick(c, `null`, `{"a":null}`, `[18446744073709551615,5.0]`))
	case *json.Number:
		*target = json.Number(pick(c, "0", "5.0", "1e400", "9007199254740993"))
	case *any:
		*target = c.loose(2)
	case *embedding:
		*target = embedding{Base: Base{ID: c.Int64()}, Extension: pick(c, nil, &Extension{c.text()}), Name: true}
	default:
		c.fillByKind(value, depth)
	}
}

func (c chance) fillByKind(value reflect.Value, depth int) {
	typ := value.Type()
	length := c.IntN(3) * min(depth, 1)
	switch kind := typ.Kind(); {
	case kind == reflect.Bool:
		value.SetBool(c.IntN(2) == 0)
	case kind == reflect.String:
		value.SetString(c.text())
	case value.CanInt():
		value.SetInt(pick(c, 0, math.MinInt64, math.MaxInt64, int64(c.Uint64())) >> (64 - typ.Bits()))
	case value.CanUint():
		value.SetUint(pick(c, 0, math.MaxUint64, c.Uint64()) >> (64 - typ.Bits()))
	case value.CanFloat():
		if number := c.float(); !value.OverflowFloat(number) {
			value.SetFloat(number)
		}
	case kind == reflect.Pointer && length > 0:
		value.Set(reflect.New(typ.Elem()))
		c.fill(value.Elem(), depth-1)
	case kind == reflect.Slice && length > 0:
		value.Set(reflect.MakeSlice(typ, length, length))
		fallthrough
	case kind == reflect.Array:
		for i := range value.Len() {
			c.fill(value.Index(i), max(depth-1, 0))
		}
	case kind == reflect.Map && length > 0:
		value.Set(reflect.MakeMap(typ))
		for range length {
			key, item := reflect.New(typ.Key()).Elem(), reflect.New(typ.Elem()).Elem()
			c.fill(key, 0)
			c.fill(item, depth-1)
			value.SetMapIndex(key, item)
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			c.fill(value.Field(i), depth)
		}
	}
}

// same is reflect.DeepEqual, except that nil is an empty slice or map, and times are instants.
func same(a, b reflect.Value) bool {
	switch first := a.Interface().(type) {
	case time.Time:
		return first.Equal(b.Interface().(time.Time))
	case netip.Addr:
		return first == b.Interface()
	}
	switch a.Kind() {
	case reflect.Pointer:
		return a.IsNil() == b.IsNil() && (a.IsNil() || same(a.Elem(), b.Elem()))
	case reflect.Slice, reflect.Array:
		return a.Len() == b.Len() && all(a.Len(), func(i int) bool { return same(a.Index(i), b.Index(i)) })
	case reflect.Struct:
		return all(a.NumField(), func(i int) bool { return same(a.Field(i), b.Field(i)) })
	case reflect.Map:
		keys := a.MapKeys()
		return a.Len() == b.Len() && all(len(keys), func(i int) bool {
			return b.MapIndex(keys[i]).IsValid() && same(a.MapIndex(keys[i]), b.MapIndex(keys[i]))
		})
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}

func all(count int, holds func(int) bool) bool {
	for i := range count {
		if !holds(i) {
			return false
		}
	}
	return true
}
