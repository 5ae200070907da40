//! Sigstore bundles that are signed with a key, and entered in a Rekor log of the test's own.

use super::*;
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use base64::prelude::{BASE64_STANDARD, Engine};

/// The line of a plugin's settings for the key and the log that `Bay::with_signer` makes.
pub const SIGNER: &str = "signer = { key = '../team.pub', trusted_root = '../root.json' }";
const LOG_NAME: &str = "log.example.com";

/// One key signs files, and is also the log's.
pub struct SigningKey(EcdsaKeyPair);

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn sha256(bytes: &[u8]) -> Vec<u8> {
    hex::decode(&digest(bytes)[7..]).unwrap()
}

impl SigningKey {
    pub fn generate() -> Self {
        Self(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).unwrap())
    }

    fn public_key(&self) -> Vec<u8> {
        self.0.public_key().as_der().unwrap().as_ref().into()
    }

    pub fn pem(&self) -> String {
        let text = base64(self.public_key());
        format!("-----BEGIN PUBLIC KEY-----\n{}\n{}\n-----END PUBLIC KEY-----\n", &text[..64], &text[64..])
    }

    fn sign(&self, bytes: impl AsRef<[u8]>) -> Vec<u8> {
        self.0.sign(&aws_lc_rs::rand::SystemRandom::new(), bytes.as_ref()).unwrap().as_ref().into()
    }

    fn trusted_root(&self) -> Value {
        let key = json!({
            "rawBytes": base64(self.public_key()),
            "keyDetails": "PKIX_ECDSA_P256_SHA_256",
            "validFor": { "start": "2020-01-01T00:00:00Z" },
        });
        let log = json!({
            "baseUrl": format!("https://{LOG_NAME}"),
            "hashAlgorithm": "SHA2_256",
            "publicKey": key,
            "logId": { "keyId": base64(sha256(&self.public_key())) },
        });
        json!({ "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1", "tlogs": [log] })
    }

    /// The only entry of a log, whose root is therefore its own hash. Members are in their canonical order.
    fn log_entry(&self, body: &str) -> Value {
        let log_id = sha256(&self.public_key());
        let time = now() - 60;
        let promise =
            json!({ "body": base64(body), "integratedTime": time, "logID": hex::encode(&log_id), "logIndex": 0 });
        let root = base64(sha256(&[b"\0", body.as_bytes()].concat()));
        let note = format!("{LOG_NAME} - 1\n1\n{root}\n");
        let checkpoint =
            format!("{note}\n\u{2014} {LOG_NAME} {}\n", base64([&log_id[..4], &self.sign(&note)].concat()));
        json!({
            "logIndex": "0",
            "logId": { "keyId": base64(&log_id) },
            "kindVersion": { "kind": "hashedrekord", "version": "0.0.1" },
            "integratedTime": time.to_string(),
            "inclusionPromise": { "signedEntryTimestamp": base64(self.sign(promise.to_string())) },
            "inclusionProof": {
                "logIndex": "0", "rootHash": root, "treeSize": "1", "hashes": [], "checkpoint": { "envelope": checkpoint },
            },
            "canonicalizedBody": base64(body),
        })
    }

    pub fn bundle_for(&self, file: &[u8]) -> String {
        let signature = base64(self.sign(file));
        let spec = json!({
            "data": { "hash": { "algorithm": "sha256", "value": hex::encode(sha256(file)) } },
            "signature": { "content": signature, "publicKey": { "content": base64(self.pem()) } },
        });
        let entry = self.log_entry(&json!({ "apiVersion": "0.0.1", "kind": "hashedrekord", "spec": spec }).to_string());
        let bundle = json!({
            "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
            "verificationMaterial": { "publicKey": { "hint": base64(sha256(&self.public_key())) }, "tlogEntries": [entry] },
            "messageSignature": {
                "messageDigest": { "algorithm": "SHA2_256", "digest": base64(sha256(file)) },
                "signature": signature,
            },
        });
        bundle.to_string()
    }
}

impl Bay {
    /// The plugin `plain` needs the signature of the key that is returned.
    pub fn with_signer() -> (Self, SigningKey) {
        let (bay, key) = (Self::with(&[], &format!("[plugin.plain]\n{SIGNER}")), SigningKey::generate());
        bay.write("team.pub", key.pem());
        bay.write("root.json", key.trusted_root().to_string());
        (bay, key)
    }

    /// Writes a file, and before it its bundle.
    pub fn write_signed(&self, relative: &str, bytes: &[u8], key: &SigningKey) {
        self.write(&format!("{relative}.sigstore.json"), key.bundle_for(bytes));
        self.write(relative, bytes);
    }
}
