#!/bin/sh
# Installs one release of Toolbay into ~/.local/bin, or with `--to FOLDER` into another folder.
#
# Nothing happens before the last line, so a download that is cut short does nothing when it is piped into sh.
set -eu

# The release workflow fills these in.
tag='@TAG@'
address='@ADDRESS@'

usage='usage: sh install.sh [--to FOLDER]
Installs toolbay into FOLDER, which is ~/.local/bin by default.'
from_source="You can build it from source instead; docs/install.md in Toolbay's repository says how."

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# Sets `folder`.
read_arguments() {
    if [ $# -eq 0 ]; then
        [ -n "${HOME-}" ] || fail "HOME is not set; name a folder with --to FOLDER"
        folder=$HOME/.local/bin
    elif [ "$1" = --help ] || [ "$1" = -h ]; then
        printf '%s\n' "$usage"
        exit 0
    elif [ $# -eq 2 ] && [ "$1" = --to ] && [ -n "$2" ]; then
        folder=$2
    else
        printf '%s\n' "$usage" >&2
        exit 2
    fi
    case $folder in
    /*) ;;
    *) folder=$PWD/$folder ;;
    esac
}

# Sets `target` to Rust's name for this system, and `needs` to what the binary for it needs.
choose_target() {
    system=$(uname -s)
    processor=$(uname -m)
    # In a shell that runs under Rosetta, uname reports an Intel processor.
    if [ "$system" = Darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
        processor=arm64
    fi
    case "$system $processor" in
    "Linux x86_64") target=x86_64-unknown-linux-gnu ;;
    "Linux aarch64" | "Linux arm64") target=aarch64-unknown-linux-gnu ;;
    "Darwin x86_64") target=x86_64-apple-darwin ;;
    "Darwin arm64") target=aarch64-apple-darwin ;;
    *) fail "Toolbay has no binary for $system on $processor. $from_source" ;;
    esac
    if [ "$system" = Linux ]; then
        needs="glibc 2.35 or newer"
    else
        needs="macOS 11 or newer"
    fi
}

# Saves one of the release's files in the folder `work`.
download() {
    if has curl; then
        curl --fail --silent --show-error --location --proto-redir =https --output "$work/$1" "$address/$1"
    elif has wget; then
        wget -q -O "$work/$1" "$address/$1"
    else
        fail "downloading needs curl or wget; install one of them"
    fi || fail "cannot download $address/$1"
}

verify() {
    if has sha256sum; then
        actual=$(sha256sum <"$work/$1")
    elif has shasum; then
        actual=$(shasum -a 256 <"$work/$1")
    else
        fail "checking the download needs sha256sum or shasum; install one of them"
    fi
    actual=${actual%% *}
    expected=$(awk -v name="$1" '$2 == name { print $1 }' "$work/SHA256SUMS")
    [ -n "$expected" ] || fail "SHA256SUMS does not list $1, so nothing was installed"
    [ "$actual" = "$expected" ] ||
        fail "$1 has the checksum $actual, but SHA256SUMS gives $expected, so nothing was installed"
}

# The new binary is tried beside the old one and then renamed over it. So a failure leaves the old one
# in place, and a host that is running keeps the file that it started from.
put_in_place() {
    [ ! -d "$folder/toolbay" ] || fail "$folder/toolbay is a folder; choose another place with --to FOLDER"
    draft=$folder/.toolbay.$$
    { mkdir -p "$folder" && cp "$work/toolbay" "$draft" && chmod 755 "$draft"; } ||
        fail "cannot write to $folder; choose another folder with --to FOLDER"
    version=$("$draft" --version </dev/null) ||
        fail "the binary does not start here, so nothing was installed. It needs $needs. $from_source"
    mv -f "$draft" "$folder/toolbay"
}

report() {
    printf 'Installed %s as %s.\n' "$version" "$folder/toolbay"
    case ":$PATH:" in
    *":${folder%/}:"* | *":${folder%/}/:"*)
        first=$(command -v toolbay)
        cmp -s "$first" "$folder/toolbay" || printf 'Another toolbay comes first on your PATH: %s\n' "$first"
        ;;
    *)
        printf "That folder is not on your PATH. Run this line, and add it to your shell's profile:\n"
        printf '  export PATH="%s:%s"\n' "$folder" "\$PATH"
        ;;
    esac
}

clean_up() {
    rm -rf "$work"
    [ -z "$draft" ] || [ ! -e "$draft" ] || rm -f "$draft"
}

main() {
    read_arguments "$@"
    case $address in
    @*) fail "this is the template of the install script; use the install.sh that comes with a release" ;;
    esac
    choose_target
    archive=toolbay-$tag-$target.tar.gz

    draft=
    work=$(mktemp -d)
    trap clean_up EXIT
    trap 'exit 1' HUP INT TERM

    printf 'Downloading %s\n' "$archive"
    download "$archive"
    download SHA256SUMS
    verify "$archive"
    tar -xzf "$work/$archive" -C "$work" toolbay || fail "cannot unpack $archive"
    put_in_place
    report
}

{ main "$@"; }
