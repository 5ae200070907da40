//! Components that know nothing of Toolbay.

use crate::support::*;

#[test]
fn functions_become_tools_with_plain_schemas() {
    let bay = Bay::with(&["plain"], "[plugin.plain]\ndescribe = { pay = 'Pays.' }");
    let mut client = bay.client_of(LEGACY, json!({}), &[]);
    assert_eq!(client.tools(), ["double_order", "orders_count", "pay", "reverse_bytes", "say_hello", "stock_count"]);
    let order = client.tool("double_order")["inputSchema"]["properties"]["the_order"].take();
    assert_eq!(order["required"], json!(["item_name", "count", "size"]));
    assert_eq!(order["properties"]["count"], json!({ "type": "integer", "minimum": 0, "maximum": 255 }));
    assert_eq!(order["properties"]["size"], json!({ "type": "string", "enum": ["small", "extra-large"] }));
    assert_eq!(client.tool("pay")["description"], "Pays.");
    assert_has(bay.run(&["list"]).ok(), "\"[constructor]cart\" is skipped: it uses resource handles");
    assert_lacks(bay.run(&["check", "plugins/plain.wasm"]).failed(), "clients reject");
}

#[test]
fn values_cross_as_json() {
    let bay = Bay::with(&["plain"], "");
    let mut client = bay.client();
    let order = |count| json!({ "item_name": "tea", "count": count, "size": "extra-large" });
    let doubled = client.call("double_order", json!({ "the_order": order(2) }));
    assert_eq!((&doubled["structuredContent"], text_of(&doubled)), (&order(4), order(4).to_string()));
    assert_has(
        client.failure("double_order", json!({ "the_order": order(256) })),
        "`the_order.count`: 256 is greater than the maximum of 255",
    );
    assert_eq!(client.call("say_hello", json!({})).get("structuredContent"), None);
    assert_eq!(client.text("say_hello", json!({ "name": "Ada" })), "Hello, Ada!");
    assert_eq!(client.call("stock_count", json!({}))["structuredContent"], json!({ "result": [-1, 2] }));
    assert_eq!(client.text("reverse_bytes", json!({ "data": "AQID" })), "{\"result\":\"AwIB\"}");
    assert_has(client.failure("reverse_bytes", json!({ "data": "*" })), "data: expected Base64");
    assert_eq!(client.text("pay", json!({ "how": { "cash": {} } })), "paid");
    assert_eq!(client.failure("pay", json!({ "how": { "card": "42" } })), "card 42 was refused");
}

#[test]
fn descriptions_come_from_the_package_docs_section() {
    let docs = json!({
        "worlds": { "shop": { "func_exports": { "say-hello": "Greets." } } },
        "interfaces": { "stock": { "funcs": { "count": { "docs": "Counts the stock." } } } },
    });
    let section = [b"\x0cpackage-docs\x01", docs.to_string().as_bytes()].concat();
    let (bay, size) = (Bay::empty(), [section.len() as u8 | 0x80, (section.len() >> 7) as u8]);
    bay.put("plain", &[&guest("plain")[..], &[0], &size, &section].concat());
    let server = bay.http(&[]);
    let mut client = server.client();
    let described = ["say_hello", "stock_count", "orders_count"].map(|name| client.tool(name)["description"].take());
    assert_eq!(described, [json!("Greets."), json!("Counts the stock."), Value::Null]);
}
