//! A component that knows nothing of Toolbay.

#![cfg(target_arch = "wasm32")]

use exports::example::shop::{orders, stock};

wit_bindgen::generate!({ inline: "
    package example:shop@0.1.0;

    interface orders {
        enum pack-size { small, extra-large }
        record order { item-name: string, count: u8, size: pack-size, gift-note: option<string> }
        variant payment { cash, card(string) }
        resource cart { constructor(); }

        double-order: func(the-order: order) -> order;
        pay: func(how: payment) -> result<string, string>;
        count: func() -> u32;
    }

    interface stock {
        count: func() -> list<s16>;
    }

    world shop {
        export orders;
        export stock;
        export reverse-bytes: func(data: list<u8>) -> list<u8>;
        export say-hello: func(name: option<string>) -> string;
    }
" });

struct Shop;

impl Guest for Shop {
    fn reverse_bytes(data: Vec<u8>) -> Vec<u8> {
        data.into_iter().rev().collect()
    }

    fn say_hello(name: Option<String>) -> String {
        format!("Hello, {}!", name.as_deref().unwrap_or("stranger"))
    }
}

impl orders::Guest for Shop {
    type Cart = Self;

    fn double_order(order: orders::Order) -> orders::Order {
        orders::Order { count: order.count.saturating_mul(2), ..order }
    }

    fn pay(how: orders::Payment) -> Result<String, String> {
        match how {
            orders::Payment::Cash => Ok("paid".into()),
            orders::Payment::Card(number) => Err(format!("card {number} was refused")),
        }
    }

    fn count() -> u32 {
        7
    }
}

impl orders::GuestCart for Shop {
    fn new() -> Self {
        Self
    }
}

impl stock::Guest for Shop {
    fn count() -> Vec<i16> {
        vec![-1, 2]
    }
}

export!(Shop);
