//! In place of `cached`, on a system that cannot promise that an operation will not wait. No folder counts as local.

use std::fs::File;
use std::path::Path;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorStat, DescriptorType, ErrorCode};

#[derive(Clone, Copy, PartialEq)]
pub enum Identity {}

pub fn local_identity(_: &File) -> Option<Identity> {
    None
}

pub fn is_on_same_device(_: &File, _: &File) -> bool {
    false
}

pub fn open_again(_: &Path, known: Identity) -> Option<File> {
    match known {}
}

pub fn stat(_: &File) -> Option<DescriptorStat> {
    None
}

pub fn stat_at(_: &File, _: &str, _: bool) -> Option<Result<DescriptorStat, ErrorCode>> {
    None
}

pub fn stat_of_entry(_: &File, _: &str) -> Option<DescriptorStat> {
    None
}

pub fn open(_: &File, _: &str, _: bool, _: DescriptorType) -> Option<File> {
    None
}

pub fn read(_: &File, _: u64, _: u64) -> Option<Vec<u8>> {
    None
}
