//! Finding a C compiler for WASI, which a C project needs, and so does a Rust one with a dependency in C.

use std::path::{Path, PathBuf};

pub const GET_CLANG: &str = "on Debian and Ubuntu, run `sudo apt install clang lld llvm wasi-libc libclang-rt-dev-wasm32`; \
    elsewhere, unpack a release of https://github.com/WebAssembly/wasi-sdk and set WASI_SDK_PATH to its folder";

/// Where Debian's wasi-libc has its headers. Only for the target `wasm32-wasi` does clang look there by itself.
const DEBIAN_HEADERS: &str = "/usr/include/wasm32-wasi";

pub enum Clang {
    /// That of the WASI SDK, in this folder of programs. It knows where its own library is.
    Sdk(PathBuf),
    /// The system's, with Debian's wasi-libc.
    System(PathBuf),
}

impl Clang {
    pub fn find() -> Option<Self> {
        let sdk = std::env::var_os("WASI_SDK_PATH").map_or("/opt/wasi-sdk".into(), PathBuf::from).join("bin");
        if which::which(sdk.join("clang")).is_ok() {
            return Some(Self::Sdk(sdk));
        }
        which::which("clang").ok().filter(|_| Path::new(DEBIAN_HEADERS).is_dir()).map(Self::System)
    }

    pub fn program(&self) -> PathBuf {
        match self {
            Self::Sdk(programs) => programs.join("clang"),
            Self::System(program) => program.clone(),
        }
    }

    /// The flags with which it builds for WASI preview 1.
    pub fn target_flags(&self) -> &'static [&'static str] {
        match self {
            Self::Sdk(_) => &["--target=wasm32-wasip1"],
            Self::System(_) => &["--target=wasm32-wasi", "--sysroot=/usr"],
        }
    }

    /// What makes the crate `cc` use it. These names rank below those for one target, which an author may have set.
    pub fn variables_for_cargo(&self) -> Vec<(&'static str, PathBuf)> {
        match self {
            Self::Sdk(programs) => vec![("TARGET_CC", self.program()), ("TARGET_AR", programs.join("llvm-ar"))],
            Self::System(_) => {
                vec![("TARGET_CC", self.program()), ("TARGET_CFLAGS", format!("-isystem {DEBIAN_HEADERS}").into())]
            }
        }
    }
}
