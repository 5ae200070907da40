//! A token issuer of the tests' own.

use super::*;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use std::sync::{Arc, Mutex};

pub const AUDIENCE: &str = "https://mcp.example.com/mcp";

pub struct Issuer {
    pub mock: Mock,
    /// The one key that it publishes and signs with, and its id.
    key: Arc<Mutex<(u32, EcdsaKeyPair)>>,
}

pub fn base64url(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn new_key() -> EcdsaKeyPair {
    EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap()
}

pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

impl Issuer {
    pub fn start() -> Self {
        let key = Arc::new(Mutex::new((0, new_key())));
        let published = key.clone();
        let mock = Mock::new(move |request| {
            let origin =
                format!("http://{}", request.head.lines().find_map(|line| line.strip_prefix("host: ")).unwrap());
            let (id, key) = &*published.lock().unwrap();
            let (x, y) = key.public_key().as_ref()[1..].split_at(32);
            let signing =
                json!({ "kty": "EC", "crv": "P-256", "kid": id.to_string(), "x": base64url(x), "y": base64url(y) });
            // Neither a shared secret nor a kind of key that nobody knows may do harm.
            let others =
                [json!({ "kty": "oct", "kid": "shared", "k": base64url([7; 32]) }), json!({ "kty": "future" })];
            match request.path.as_str() {
                "/.well-known/openid-configuration" => {
                    respond(200, "", json!({ "issuer": origin, "jwks_uri": format!("{origin}/keys") }).to_string())
                }
                "/keys" => respond(200, "", json!({ "keys": [others[0], others[1], signing] }).to_string()),
                _ => respond(404, "", ""),
            }
        });
        Self { mock, key }
    }

    pub fn settings(&self) -> String {
        format!("[auth]\nissuer = '{}'\npublic_url = '{AUDIENCE}'\nscopes = ['mcp']\n", self.mock.origin)
    }

    pub fn rotate(&self) {
        let mut key = self.key.lock().unwrap();
        *key = (key.0 + 1, new_key());
    }

    /// A good token for `subject`, but for the claims in `changes`, where null leaves one out.
    pub fn token(&self, subject: &str, changes: Value) -> String {
        let mut claims =
            json!({ "iss": self.mock.origin, "aud": AUDIENCE, "sub": subject, "exp": now() + 3600, "scope": "mcp" });
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        let (id, key) = &*self.key.lock().unwrap();
        let signed = [json!({ "alg": "ES256", "kid": id.to_string() }), claims]
            .map(|part| base64url(part.to_string()))
            .join(".");
        format!("{signed}.{}", base64url(key.sign(&aws_lc_rs::rand::SystemRandom::new(), signed.as_bytes()).unwrap()))
    }
}

/// Settings for two callers with static tokens, for a bay that has had `two_tokens`.
pub const TWO_TOKENS: &str =
    "[[auth.token]]\nname = 'ada'\nfrom_env = 'ADA'\n[[auth.token]]\nname = 'bob'\nfrom_env = 'BOB'";

impl Bay {
    pub fn two_tokens(self) -> Self {
        self.env("ADA", "the-token-of-ada").env("BOB", "the-token-of-bob")
    }
}

impl Server {
    pub fn two_callers(&self) -> (Remote, Remote) {
        (self.client().bearing("the-token-of-ada"), self.client().bearing("the-token-of-bob"))
    }
}
