//go:build wasip1

package abi

import (
	"strings"
	"unicode/utf8"
	"unsafe"
)

// List is list<T>.
type List[T any] struct {
	At  Address
	Len uint32
}

// NewList lowers a slice without copying it.
func NewList[T any](items []T) List[T] {
	return List[T]{hold(unsafe.Pointer(unsafe.SliceData(items))), uint32(len(items))}
}

// MapList lowers each item of a slice.
func MapList[From, To any](items []From, lower func(From) To) List[To] {
	lowered := make([]To, len(items))
	for i, item := range items {
		lowered[i] = lower(item)
	}
	return NewList(lowered)
}

// Items lifts a list without copying it. The slice is never nil.
func (list List[T]) Items() []T {
	if list.Len == 0 {
		return []T{}
	}
	return unsafe.Slice((*T)(list.At.pointer()), list.Len)
}

// String is string.
type String List[byte]

// NewString lowers a string. The host traps on invalid UTF-8, so that is replaced; where a change
// would matter, the SDK has refused the string before it gets here.
func NewString(text string) String {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return String{hold(unsafe.Pointer(unsafe.StringData(text))), uint32(len(text))}
}

// Text lifts a string without copying it.
func (text String) Text() string {
	bytes := List[byte](text).Items()
	return unsafe.String(unsafe.SliceData(bytes), len(bytes))
}

// Option is option<T>.
type Option[T any] struct {
	IsSome bool
	Value  T
}

// OptionalString lowers the empty string as none.
func OptionalString(text string) Option[String] {
	if text == "" {
		return Option[String]{}
	}
	return Option[String]{true, NewString(text)}
}

// Variant is a variant whose payloads all fit the size and the alignment of Widest.
//
// Widest must have no padding, which Go may skip when it copies a value, and in which another case
// has its data. For a record that has some, write [unsafe.Sizeof(record{}) / WordSize]Word.
type Variant[Widest any] struct {
	Case    uint8
	payload Widest
}

// Word is the unit of a payload that has no 64-bit number.
type Word = uint32

// WordSize is the size of a [Word].
const WordSize = unsafe.Sizeof(Word(0))

// Payload returns the payload of a variant whose case is known to hold a T.
func Payload[T, Widest any](variant *Variant[Widest]) *T {
	var narrow T
	if unsafe.Sizeof(narrow) > unsafe.Sizeof(variant.payload) {
		panic("abi: a payload is wider than its variant")
	}
	return (*T)(unsafe.Pointer(&variant.payload))
}

// NewVariant makes a variant from the number of a case and its payload.
func NewVariant[Widest, T any](number uint8, payload T) Variant[Widest] {
	variant := Variant[Widest]{Case: number}
	*Payload[T](&variant) = payload
	return variant
}

// Result is result<T, E>. Go cannot say "as wide as the wider", so it is as wide as both. That does
// no harm at the end of what a function returns, which is the only place for it. It has padding,
// so it must not be copied.
type Result[T, E any] struct {
	Failed  bool
	payload struct {
		ok T
		_  E
	}
}

// Ok returns the payload of a result that has not failed.
func (result *Result[T, E]) Ok() *T {
	return &result.payload.ok
}

// Err returns the payload of a result that has failed.
func (result *Result[T, E]) Err() *E {
	return (*E)(unsafe.Pointer(&result.payload))
}

// None is the payload of a case that has none.
type None struct{}
