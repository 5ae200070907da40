package shape

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// exactBelow is where a float64 stops holding every integer.
const exactBelow = 1 << 53

// integerDigits rewrites a whole JSON number such as 5.0 or 1e3 in plain digits. It works on the
// text, since a float64 would round.
func integerDigits(number json.Number) (string, bool) {
	text := string(number)
	sign := ""
	if rest, ok := strings.CutPrefix(text, "-"); ok {
		sign, text = "-", rest
	}
	mantissa, exponent, hasExponent := strings.Cut(strings.ToLower(text), "e")
	integer, fraction, _ := strings.Cut(mantissa, ".")
	all := strings.TrimLeft(integer+fraction, "0")
	digits := strings.TrimRight(all, "0")
	if digits == "" {
		return "0", true
	}
	zeros := len(all) - len(digits) - len(fraction)
	if hasExponent {
		// An exponent out of range comes back as the nearest that fits, which has the same outcome.
		shift, _ := strconv.ParseInt(exponent, 10, 30)
		zeros += int(shift)
	}
	if zeros < 0 {
		return "", false
	}
	// With twenty zeros it is out of every type's range, as it is with more.
	return sign + digits + strings.Repeat("0", min(zeros, 20)), true
}

// integerRange returns the least and the greatest value of an integer type.
func (s *Shape) integerRange() (int64, uint64) {
	if s.Kind == Uint {
		return 0, math.MaxUint64 >> (64 - s.Type.Bits())
	}
	return math.MinInt64 >> (64 - s.Type.Bits()), math.MaxInt64 >> (64 - s.Type.Bits())
}

func (s *Shape) decodeNumber(number json.Number, target reflect.Value) error {
	switch s.Kind {
	case Number:
		target.SetString(string(number))
		return nil
	case Float:
		value, err := strconv.ParseFloat(string(number), s.Type.Bits())
		if err != nil {
			return fmt.Errorf("is too large for a float%d", s.Type.Bits())
		}
		target.SetFloat(value)
		return nil
	}
	digits, isWhole := integerDigits(number)
	if !isWhole {
		return s.mismatch()
	}
	if s.Kind == Int {
		if value, err := strconv.ParseInt(digits, 10, s.Type.Bits()); err == nil {
			target.SetInt(value)
			return nil
		}
	} else if value, err := strconv.ParseUint(digits, 10, s.Type.Bits()); err == nil {
		target.SetUint(value)
		return nil
	}
	least, greatest := s.integerRange()
	return fmt.Errorf("must be from %d to %d", least, greatest)
}

// looseNumber is a number as an interface gets it: a float64, as from encoding/json, unless that
// could change it.
func looseNumber(number json.Number) any {
	value, err := number.Float64()
	isInteger := !strings.ContainsAny(string(number), ".eE")
	if err != nil || isInteger && math.Abs(value) >= exactBelow {
		return number
	}
	return value
}

func appendFloat(out []byte, value float64, bits int) ([]byte, error) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return out, fmt.Errorf("is %v, and JSON has no NaN or infinity", value)
	}
	// Plain digits would pass for an exact integer.
	format := byte('f')
	if size := math.Abs(value); size >= exactBelow || size != 0 && size < 1e-6 {
		format = 'e'
	}
	return strconv.AppendFloat(out, value, format, -1, bits), nil
}
