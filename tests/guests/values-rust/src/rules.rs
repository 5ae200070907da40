//! The Rust SDK's three rules, for random values of types that use each of serde's representations.

use fastrand::Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::fmt::Debug;
use toolbay_sdk::__private::arguments as read;
use toolbay_sdk::__private::schema::{arguments, fields, output, structured};
use toolbay_sdk::serde_json::{Map, Value, json};
use toolbay_sdk::{ask, once, store, testing};

trait Random: Sized {
    fn random(rng: &mut Rng, depth: u8) -> Self;
}

macro_rules! random {
    ($($ty:ty => |$rng:ident, $depth:pat_param| $value:expr;)*) => {
        $(impl Random for $ty {
            fn random($rng: &mut Rng, $depth: u8) -> Self {
                $value
            }
        })*
    };
}

fn any<T: Random>(rng: &mut Rng, depth: u8) -> T {
    T::random(rng, depth.saturating_sub(1))
}

impl<T: Random> Random for Option<T> {
    fn random(rng: &mut Rng, depth: u8) -> Self {
        (depth > 0 && rng.bool()).then(|| any(rng, depth))
    }
}

impl<T: Random> Random for Vec<T> {
    fn random(rng: &mut Rng, depth: u8) -> Self {
        (0..rng.u8(..=depth.min(3))).map(|_| any(rng, depth)).collect()
    }
}

impl<K: Random + Ord, T: Random> Random for BTreeMap<K, T> {
    fn random(rng: &mut Rng, depth: u8) -> Self {
        (0..rng.u8(..=depth.min(3))).map(|_| (any(rng, depth), any(rng, depth))).collect()
    }
}

macro_rules! data {
    ($($item:item)*) => { $(#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)] $item)* };
}

fn ten() -> Option<i64> {
    Some(10)
}

data! {
    struct Inner { name: String, note: Option<String>, ratio: f32 }
    struct Wrapper(Inner);
    struct Tree { label: Option<i64>, children: Vec<Tree> }
    struct Nested(Vec<Nested>, Option<Inner>);
    struct Mixed {
        #[serde(default = "ten")]
        limit: Option<i64>,
        free: Value,
        counts: BTreeMap<String, Option<i64>>,
        by_number: BTreeMap<u8, Inner>,
        maybe: Option<Inner>,
        gaps: Vec<Option<Inner>>,
        nothing: (),
    }
    enum External { Unit, Maybe(Option<u8>), Tuple(f64, Option<Inner>), Fields { note: Option<String> } }
    #[serde(tag = "kind")]
    enum Tagged { Optional { note: Option<String> }, Free { note: Value } }
    #[serde(untagged)]
    enum Untagged { Record(Inner), Map(BTreeMap<String, Option<i64>>) }
    struct Flattened { id: u8, #[serde(flatten)] inner: Inner, #[serde(flatten)] first: Switch, #[serde(flatten)] second: Side }
    enum Switch { On(Option<i64>), Off(u8) }
    enum Side { Left(String), Right(u8) }
}

random! {
    u8 => |rng, _| rng.u8(..);
    i64 => |rng, _| rng.i64(..) >> rng.u8(..64);
    f32 => |rng, _| rng.u16(..) as f32 / 10.0;
    f64 => |rng, _| Some(f64::from_bits(rng.u64(..))).filter(|number| number.is_finite()).unwrap_or(0.1);
    String => |rng, _| rng.choice(["", "note", "null", ":null", "é\u{0}\"😀", "result"]).unwrap().into();
    Value => |rng, depth| match rng.u8(..5) {
        0 => Value::Null,
        // A whole number may come back as an integer, which is the same JSON but another `Value`.
        1 => (rng.f64() + 0.25).into(),
        2 => any::<String>(rng, depth).into(),
        3 => any::<Vec<Value>>(rng, depth).into(),
        _ => any::<Map<_, _>>(rng, depth).into(),
    };
    Map<String, Value> => |rng, depth| BTreeMap::random(rng, depth).into_iter().collect();
    Inner => |rng, depth| Inner { name: any(rng, depth), note: any(rng, 2), ratio: any(rng, depth) };
    Wrapper => |rng, depth| Wrapper(any(rng, depth));
    Tree => |rng, depth| Tree { label: any(rng, depth), children: any(rng, depth) };
    Nested => |rng, depth| Nested(any(rng, depth), any(rng, depth));
    Mixed => |rng, depth| Mixed {
        limit: any(rng, depth),
        free: any(rng, depth),
        counts: any(rng, depth),
        by_number: any(rng, depth),
        maybe: any(rng, depth),
        gaps: any(rng, depth),
        nothing: (),
    };
    External => |rng, depth| match rng.u8(..4) {
        0 => External::Unit,
        2 => External::Maybe(any(rng, depth)),
        1 => External::Tuple(any(rng, depth), any(rng, depth)),
        _ => External::Fields { note: any(rng, depth) },
    };
    Tagged => |rng, depth| {
        if rng.bool() { Tagged::Optional { note: any(rng, depth) } } else { Tagged::Free { note: any(rng, depth) } }
    };
    Untagged => |rng, depth| if rng.bool() { Untagged::Record(any(rng, depth)) } else { Untagged::Map(any(rng, depth)) };
    Flattened => |rng, depth| Flattened {
        id: any(rng, depth),
        inner: any(rng, depth),
        first: if rng.bool() { Switch::On(any(rng, depth)) } else { Switch::Off(any(rng, depth)) },
        second: if rng.bool() { Side::Left(any(rng, depth)) } else { Side::Right(any(rng, depth)) },
    };
}

#[derive(Deserialize, JsonSchema, Serialize)]
struct Arguments<T> {
    value: T,
}

/// The forms that `toolbay check` warns of, as far as they can be told from one object of a schema.
fn assert_plain(schema: &Value) {
    let is_schema = schema.get("type").is_some_and(|ty| !ty.is_object());
    assert!(!is_schema || schema["type"].is_string(), "a list of types: {schema}");
    assert!(schema["type"] != "object" || schema["properties"].is_object(), "no properties: {schema}");
    assert!(schema["type"] != "array" || schema["items"].is_object(), "no items: {schema}");
    assert!(
        schema.get("const").is_none() && (schema["type"] == "string" || schema.get("format").is_none()),
        "{schema}"
    );
    for property in schema["properties"].as_object().into_iter().flat_map(Map::values) {
        assert!(["type", "$ref", "anyOf", "oneOf"].iter().any(|key| property.get(key).is_some()), "no type: {schema}");
    }
    let parts = schema.as_object().into_iter().flat_map(Map::values).chain(schema.as_array().into_iter().flatten());
    parts.for_each(assert_plain);
}

fn holds<T: Random + Clone + Debug + DeserializeOwned + JsonSchema + PartialEq + Serialize>() {
    let [input, result] = [arguments::<Arguments<T>>(), output::<T>()].map(|schema| {
        assert!(
            schema["type"] == "object" && ["anyOf", "oneOf", "allOf"].iter().all(|key| schema.get(key).is_none()),
            "{schema}"
        );
        assert_plain(&schema);
        jsonschema::validator_for(&schema).unwrap()
    });
    let is_wrapped = output::<T>()["properties"].get("result").is_some();
    let mut rng = Rng::with_seed(13);
    for _ in 0..300 {
        let value = T::random(&mut rng, 5);
        // What a tool returns, a client can send back.
        let sent = structured(&Arguments { value: value.clone() }).unwrap();
        assert!(input.is_valid(&sent.parse().unwrap()), "{sent} is refused by {}", arguments::<Arguments<T>>());
        assert_eq!(read::<Arguments<T>>(&sent).unwrap().value, value);

        let mut returned: Value = structured(&value).unwrap().parse().unwrap();
        assert!(result.is_valid(&returned), "{returned} breaks {}", output::<T>());
        let returned = if is_wrapped { returned["result"].take() } else { returned };
        assert_eq!(read::<T>(&returned.to_string()).unwrap(), value);
    }
}

#[test]
fn values_cross_unchanged_and_fit_their_schemas() {
    macro_rules! for_each {
        ($($ty:ty),*) => { $(holds::<$ty>(); holds::<Vec<$ty>>(); holds::<BTreeMap<String, $ty>>();)* };
    }
    for_each!(i64, f64, f32, String, Value, Map<String, Value>, Option<i64>, Option<Inner>, Option<Tree>);
    for_each!(Inner, Wrapper, Tree, Nested, Mixed, External, Tagged, Untagged, Flattened);
}

#[test]
fn only_the_none_of_a_field_is_left_out() {
    let inner = Inner { name: "a".into(), note: None, ratio: 0.1 };
    assert_eq!(structured(&Wrapper(inner.clone())).unwrap(), r#"{"name":"a","ratio":0.1}"#);
    assert_eq!(structured(&[None, Some(inner)]).unwrap(), r#"{"result":[null,{"name":"a","ratio":0.1}]}"#);
    assert_eq!(structured(&json!({ "closed_at": null })).unwrap(), r#"{"result":{"closed_at":null}}"#);
    assert_eq!(structured(&BTreeMap::from([("closed_at", None::<u8>)])).unwrap(), r#"{"closed_at":null}"#);
}

#[test]
fn a_number_that_would_change_is_refused() {
    for refused in [structured(&[Some(f64::NAN)]), structured(&(1, f32::INFINITY))] {
        assert!(refused.is_err());
    }
    assert_eq!(read::<(i64, u8, i8, f64)>("[-5.0, 1e2, 0.0, 2.5]").unwrap(), (-5, 100, 0, 2.5));
    assert_eq!(read::<(String, u8)>(r#"["1.0\" é 2.0\\", 3.0]"#).unwrap(), ("1.0\" é 2.0\\".into(), 3));
    for inexact in ["5.5", "9007199254740993.0", "1e19"] {
        assert!(read::<i64>(inexact).is_err(), "{inexact}");
    }
}

#[test]
fn a_wide_integer_is_stored_exactly_and_never_rounded_into_a_result() {
    let wide = (u128::MAX, None::<u8>, 0.1 + 0.2);
    store::plugin().set("wide", &wide).unwrap();
    assert_eq!(store::plugin().get("wide").unwrap(), Some(wide));
    assert!(store::plugin().set("nan", &f64::NAN).is_err());
    let returned = structured(&BTreeMap::from([("a", None), ("b", Some(u128::MAX))])).unwrap();
    assert!(returned.contains(&u128::MAX.to_string()), "{returned}");
    assert_eq!(read::<f64>("541412728608707440000").unwrap(), 541_412_728_608_707_440_000.0);
}

#[test]
fn a_test_plays_the_rounds_that_the_host_would() {
    testing::set_answer("sure", json!({ "action": "accept", "content": { "confirm": true } }));
    let [mut runs, mut guarded] = [0, 0];
    for _ in 0..2 {
        let answer = testing::rounds(|| {
            runs += 1;
            once("effect", || {
                guarded += 1;
                Ok(())
            })?;
            let is_sure = ask::confirm("sure", "Go on?")?;
            toolbay_sdk::continue_as_task()?;
            Ok(is_sure)
        });
        assert!(answer.unwrap());
    }
    assert_eq!([runs, guarded], [6, 2]);
}

#[test]
#[should_panic(expected = "asked \"other\", which has no answer")]
fn a_question_that_a_test_does_not_answer_is_named() {
    _ = testing::rounds(|| ask::confirm("other", "Go on?"));
}

#[test]
fn options_are_optional_and_documented_enums_are_plain() {
    data! {
        #[serde(rename_all = "lowercase")]
        enum Size {
            /// Fits a pocket.
            Small,
            Large,
        }
        struct Order { count: u8, size: Option<Size>, note: Option<String> }
    }
    let expected = json!({
        "type": "object",
        "properties": {
            "count": { "type": "integer", "minimum": 0, "maximum": 255 },
            "size": { "type": "string", "enum": ["large", "small"], "description": "\"small\": Fits a pocket." },
            "note": { "type": "string" },
        },
        "required": ["count"],
    });
    assert_eq!(
        [arguments::<Order>(), fields::<Order>(), output::<Order>()],
        [expected.clone(), expected.clone(), expected]
    );
}
