name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Components are the same on every system, so they are built once, with the tools that tests/run sets up.
  # No job restores a cache, so all that is published comes from the tag's source.
  test:
    name: Test, and build the plugins that ship
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check the tag
        run: release/check-tag "$GITHUB_REF_NAME"
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # With it, tests/run fetches Node and the linters.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Install the oldest supported Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt --target wasm32-wasip2
          rustup default "$version"
      # Ubuntu keeps namespaces from every program that has no AppArmor profile, and the tests run many.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tests/run
      - name: Build the plugins that ship
        run: |
          mkdir -p target/embedded
          PATH="$PWD/target/tools/bin:$PATH" tests/build-shipped "$PWD/target/embedded"
      - uses: actions/upload-artifact@v7
        with:
          name: plugins
          path: target/embedded/*.wasm
          if-no-files-found: error

  build:
    name: Build and start ${{ matrix.target }}
    needs: test
    strategy:
      fail-fast: false
      matrix:
        # A Linux binary may need the glibc that it was linked with. The container's is 2.35, and the
        # runner's is 2.39, which Debian 12 and Ubuntu 22.04 lack.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "ubuntu:22.04" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "ubuntu:22.04" }
          - { target: aarch64-apple-darwin, runner: macos-26 }
          - { target: x86_64-apple-darwin, runner: macos-26-intel }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 150
    env:
      TARGET: ${{ matrix.target }}
      # release/install.sh and docs/install.md name this version, and the container's glibc.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - name: Install a C compiler and rustup in the container
        if: matrix.container
        run: |
          apt-get update -qq
          DEBIAN_FRONTEND=noninteractive apt-get install -y -qq build-essential ca-certificates curl git perl python3
          curl --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: plugins
          path: target/embedded
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          RUSTUP_TOOLCHAIN=stable release/build target/embedded
      - name: Pack
        run: release/pack "$GITHUB_REF_NAME" "$TARGET" target/dist/toolbay target/archives
      # The install script finds this archive only on a machine of the archive's own architecture.
      - name: Install the archive with the install script, and start it
        run: |
          cp -R target/archives target/trial
          release/assemble "$GITHUB_REF_NAME" "file://$PWD/target/trial" target/trial
          sh target/trial/install.sh --to target/trial/bin
          release/smoke "$GITHUB_REF_NAME" "$PWD/target/trial/bin/toolbay"
      - uses: actions/upload-artifact@v7
        with:
          name: archive-${{ matrix.target }}
          path: target/archives/*
          if-no-files-found: error

  publish:
    name: Publish
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: archive-*
          merge-multiple: true
          path: target/archives
      - name: Add the checksums and the install script
        run: |
          address="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          release/assemble "$GITHUB_REF_NAME" "$address" target/archives
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          # A tag such as v2.0.0-rc.1 must not become the release that `releases/latest` leads to.
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: >-
          gh release create "$GITHUB_REF_NAME" target/archives/*
          --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
