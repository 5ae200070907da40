//! One table of awkward values, through the same plugin written with each SDK.

use crate::support::*;

macro_rules! in_every_language {
    ($($test:ident),*) => {
        in_every_language!(@ [$($test),*] rust typescript python go);
    };
    (@ $tests:tt $($language:ident)*) => {
        $(in_every_language!(@in $language $tests);)*
    };
    (@in $language:ident [$($test:ident),*]) => {
        mod $language { $(#[test] fn $test() { super::$test(concat!("values-", stringify!($language))) })* }
    };
}

in_every_language!(values_cross_unchanged, null_is_not_absence, what_cannot_cross_is_refused);

/// Each tool, with JSON texts that it must give back.
const TABLE: [(&str, &[&str]); 9] = [
    ("text", &[r#""""#, r#""null""#, r#""5""#, r#"" a\u0000\r\n\u2028\ufeff\"\\ é 😀 <&> ""#, r#""{\"a\":1}""#]),
    ("integer", &["0", "-1", "5.0", "1e3", "4294967296", "9007199254740991", "-9007199254740991"]),
    (
        "number",
        &[
            "5",
            "0.1",
            "-2.5e-7",
            "1e21",
            "5e-324",
            "1.7976931348623157e308",
            "0.30000000000000004",
            "2.2250738585072011e-308",
        ],
    ),
    ("flag", &["true", "false"]),
    ("gaps", &["[]", "[null]", "[1,null,0,3.0]"]),
    ("counts", &["{}", r#"{"a":null,"":0,"A":2,"é":1}"#, r#"{"__proto__":1,"constructor":null,"result":2}"#]),
    ("blob", &[r#""""#, r#""AA==""#, r#""+/+/AP8=""#]),
    (
        "entry",
        &[
            r#"{"name":"a","tags":[]}"#,
            r#"{"name":"","tags":["","x"],"child":{"name":"b","tags":[],"child":{"name":"c","tags":[]}}}"#,
        ],
    ),
    (
        "data",
        &[
            "{}",
            r#"{"id":1,"closed_at":null}"#,
            r#"{"result":null,"deep":[{"a":{"b":null}},[],{},[null]],"zero":0,"no":false,"empty":""}"#,
            r#"{"__proto__":{"a":1},"when":"2026-01-02T03:04:05Z","large":9007199254740991,"small":1e-7}"#,
        ],
    ),
];

/// JSON has one kind of number, so `5.0` is `5`. All that is compared this way fits a double.
fn as_doubles(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(as_doubles).collect(),
        Value::Object(members) => members.iter().map(|(name, member)| (name.clone(), as_doubles(member))).collect(),
        other => other.clone(),
    }
}

fn with_value(text: &str) -> Value {
    json!({ "value": text.parse::<Value>().unwrap() })
}

fn values_cross_unchanged(guest: &str) {
    let bay = Bay::with(&[guest], "");
    assert_has(bay.run(&["check", &format!("plugins/{guest}.wasm")]).ok(), "0 findings");
    let mut client = bay.client();
    for (tool, texts) in TABLE {
        for text in texts {
            let sent = with_value(text);
            let result = client.call(tool, sent.clone());
            let expected = if tool == "data" { &sent["value"] } else { &sent };
            assert_eq!(as_doubles(&result["structuredContent"]), as_doubles(expected), "{tool} of {text}: {result}");
        }
    }

    // Most doubles need all their 17 digits, and a parser that is almost right reads some as their neighbours.
    let mut bits = 13_u64;
    let doubles = std::iter::repeat_with(|| {
        bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        f64::from_bits(bits)
    });
    for double in doubles.filter(|double| double.is_finite()).take(200) {
        let returned = client.call("number", json!({ "value": double }));
        assert_eq!(returned["structuredContent"]["value"].as_f64(), Some(double), "{returned}");
    }

    // Each of these is the same instant, and may come back in any zone.
    let instant = ["2026-03-01T00:30:00.25+01:00", "2026-02-28T23:30:00.25Z", "2026-02-28T23:30:00.25+00:00"];
    for moment in instant {
        let returned = client.call("moment", json!({ "value": moment }))["structuredContent"]["value"].take();
        let returned = returned.as_str().unwrap().replace(".250000", ".25").replace(".250", ".25");
        assert!(instant.contains(&returned.as_str()), "{moment} came back as {returned}");
    }
    assert_eq!(client.read("values://all/a/b%20c/%C3%A9%2525"), "a/b c/é%25");
}

fn null_is_not_absence(guest: &str) {
    let bay = Bay::with(&[guest], "");
    let mut client = bay.client();
    let limits = [json!({}), json!({ "value": null }), json!({ "value": 0 }), json!({ "value": "7" })];
    assert_eq!(limits.map(|arguments| client.text("limit", arguments)), ["10", "null", "0", "7"]);
    // Here the two are the same, and a client may send either.
    let entry = client.call("entry", with_value(r#"{"name":"a","tags":[],"child":null}"#));
    assert_eq!(entry["structuredContent"]["value"]["child"], Value::Null, "{entry}");
    assert_eq!(entry["structuredContent"]["value"]["name"], "a", "{entry}");
}

fn what_cannot_cross_is_refused(guest: &str) {
    let bay = Bay::with(&[guest], "");
    let mut client = bay.client();
    assert_eq!(client.call("ratio", json!({ "a": 1, "b": 4 }))["structuredContent"], json!({ "value": 0.25 }));
    for (dividend, name) in [(0, "nan"), (1, "inf"), (-1, "inf")] {
        assert_has(client.failure("ratio", json!({ "a": dividend, "b": 0 })).to_lowercase(), name);
    }
    client.failure("integer", with_value("5.5"));
    // A language may hold these or not, but it must not round them.
    for text in ["9007199254740993", "9223372036854775807", "-9223372036854775808", "18446744073709551615"] {
        let sent = with_value(text);
        for (tool, arguments) in [("integer", sent.clone()), ("data", json!({ "value": sent }))] {
            let result = client.call(tool, arguments);
            assert!(result["isError"] == true || result["structuredContent"] == sent, "{tool} of {text}: {result}");
        }
    }
}

#[test]
fn rust_reads_the_items_of_an_exploded_variable_as_their_type() {
    assert_eq!(Bay::with(&["values-rust"], "").client().read("values://sum/1/20/300"), "321");
}

/// C has no types from which a schema is derived, so its guest has only the tools that read a value.
#[test]
fn c_reads_the_tables_values_exactly() {
    let bay = Bay::with(&["values-c"], "[plugin.values-c]\ninstances = 'reused'");
    let mut client = bay.client();
    for (tool, texts) in
        TABLE.into_iter().filter(|(tool, _)| ["text", "integer", "number", "flag", "data"].contains(tool))
    {
        for text in texts {
            let sent = with_value(text);
            let returned = client.call(tool, sent.clone())["structuredContent"].take();
            let returned = if tool == "data" { &returned } else { &returned["value"] };
            // A text with a NUL is refused as a C string, and not cut short.
            let expected = if text.contains("\\u0000") { &Value::Null } else { &sent["value"] };
            assert_eq!(as_doubles(returned), as_doubles(expected), "{tool} of {text}");
        }
    }
    assert_eq!(client.text("text", json!({ "value": "a\u{0}é" })), "4 bytes");
    assert_has(client.failure("integer", with_value("18446744073709551615")), "not exactly");
}

#[test]
fn the_host_mends_within_maps_and_tuples() {
    let bay = Bay::with(&["values-rust"], "");
    let entry = |child: Value| json!({ "name": "a", "tags": [], "child": child });
    let arguments = json!({ "by_name": { "a": entry(Value::Null) }, "pair": ["5", entry(Value::Null)] });
    assert_eq!(bay.client().text("nested", arguments), "a 5 a");
    assert_has(
        bay.client().failure("nested", json!({ "by_name": { "a": null }, "pair": ["", entry(Value::Null)] })),
        "`by_name.a`",
    );
}
