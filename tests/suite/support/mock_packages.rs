//! npm's registry and PyPI's index, as far as their clients need them, with packages of the tests' own.

use super::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// Each path's type and contents.
type Files = HashMap<String, (&'static str, Vec<u8>)>;

pub struct MockPackages {
    pub mock: Mock,
    files: Arc<Mutex<Files>>,
    work: Bay,
}

impl MockPackages {
    pub fn start() -> Self {
        let files = Arc::<Mutex<Files>>::default();
        let served = files.clone();
        let mock = Mock::new(move |request| match served.lock().unwrap().get(&request.path) {
            Some(_) if request.head.starts_with("HEAD") => respond(200, "", ""),
            Some((kind, bytes)) => respond(200, &format!("content-type: {kind}\r\ncache-control: no-store\r\n"), bytes),
            None => respond(404, "", ""),
        });
        Self { mock, files, work: Bay::cold() }
    }

    /// A bay whose npm, pip and uv use these packages, and have no cache of any others.
    pub fn bay(&self) -> Bay {
        let bay = Bay::empty();
        let cache = bay.path("npm-cache").display().to_string();
        let index = format!("{}/simple", self.mock.origin);
        let bay = bay.env("npm_config_registry", &self.mock.origin).env("npm_config_cache", &cache);
        let bay = bay.env("PIP_INDEX_URL", &index).env("PIP_NO_CACHE_DIR", "1").env("PIP_EXTRA_INDEX_URL", "");
        bay.env("UV_DEFAULT_INDEX", &index).env("UV_NO_CACHE", "1").env("npm_config_fetch_retries", "0")
    }

    pub fn serve(&self, path: &str, kind: &'static str, bytes: impl Into<Vec<u8>>) {
        self.files.lock().unwrap().insert(path.into(), (kind, bytes.into()));
    }

    /// Publishes `tests/servers/tiny.mjs` as the latest version. `release` goes into its words.
    pub fn publish_npm(&self, name: &str, version: &str, release: &str, more: Value) {
        let source = std::fs::read_to_string(repository().join("tests/servers/tiny.mjs")).unwrap();
        self.publish_files(name, version, &[("tiny.mjs", &source.replace("RELEASE", release))], more);
    }

    /// The first file is the package's program. `more` goes into its package.json.
    pub fn publish_files(&self, name: &str, version: &str, files: &[(&str, &str)], more: Value) {
        let mut manifest = json!({ "name": name, "version": version, "bin": { name: files[0].0 } });
        manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        _ = std::fs::remove_dir_all(self.work.path("package"));
        for (path, text) in files {
            self.work.write(&format!("package/{path}"), text);
        }
        self.work.write("package/package.json", manifest.to_string());
        Finished::of(self.work.program("tar").args(["czf", "package.tgz", "package"]), "").ok();
        let archive = std::fs::read(self.work.path("package.tgz")).unwrap();

        let path = format!("/{name}/-/{name}-{version}.tgz");
        let hash = BASE64_STANDARD.encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA512, &archive));
        manifest["dist"] =
            json!({ "tarball": format!("{}{path}", self.mock.origin), "integrity": format!("sha512-{hash}") });
        let known =
            self.files.lock().unwrap().get(&format!("/{name}")).map(|(_, json)| serde_json::from_slice(json).unwrap());
        let mut all: Value = known.unwrap_or(json!({ "name": name }));
        all["dist-tags"]["latest"] = version.into();
        all["versions"][version] = manifest;
        self.serve(&path, "application/octet-stream", archive);
        self.serve(&format!("/{name}"), "application/json", all.to_string());
    }

    /// Publishes `tests/servers/puppet.py` as the one wheel of version 1.0, with one further file and further
    /// lines of metadata.
    pub fn publish_wheel(&self, name: &str, (other_name, other_text): (&str, &str), metadata: &str) {
        let info = format!("{name}-1.0.dist-info");
        let puppet = std::fs::read_to_string(repository().join("tests/servers/puppet.py")).unwrap();
        let files = [
            (format!("{name}.py"), puppet + "\nmain = sys.exit\n"),
            (other_name.into(), other_text.into()),
            (format!("{info}/METADATA"), format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{metadata}")),
            (format!("{info}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".into()),
            (format!("{info}/entry_points.txt"), format!("[console_scripts]\n{name} = {name}:main\n")),
        ];
        let record: String = files.iter().map(|(path, _)| format!("{path},,\n")).collect();
        let files: Value = files.into_iter().chain([(format!("{info}/RECORD"), record)]).collect();
        let zip = "import json, sys, zipfile\nwith zipfile.ZipFile('wheel', 'w') as wheel:\n  \
            for path, text in json.load(sys.stdin).items(): wheel.writestr(path, text)";
        Finished::of(self.work.program("python3").args(["-c", zip]), &files.to_string()).ok();
        self.publish_on_index(
            name,
            &format!("{name}-1.0-py3-none-any.whl"),
            std::fs::read(self.work.path("wheel")).unwrap(),
        );
    }

    pub fn publish_on_index(&self, name: &str, file: &str, bytes: Vec<u8>) {
        let link = format!("<a href='/files/{file}#{}'>{file}</a>", digest(&bytes).replace(':', "="));
        self.serve(&format!("/simple/{name}/"), "text/html", link);
        self.serve(&format!("/files/{file}"), "application/octet-stream", bytes);
    }
}
