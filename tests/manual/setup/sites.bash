# Starts the mocks of sites.py, for the pages that talk to a web service.

# shellcheck disable=SC2034 # The scripts that source this one use it.
sites_token=token-for-the-examples

# start_sites PORT [PEM]
start_sites() {
    read -r < <(python3 "$REPOSITORY/tests/manual/setup/sites.py" "$@")
}

# write_server_settings LINE...
write_server_settings() {
    mkdir -p ~/.local/share/toolbay/plugins
    printf '%s\n' '[server]' "$@" >~/.local/share/toolbay/plugins/toolbay.toml
}

# Makes Toolbay find the mocks under the names that the pages use: start_named_sites PORT
start_named_sites() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=sites \
        -addext 'subjectAltName=DNS:mcp.tracker.example,DNS:auth.tracker.example,DNS:billing.example.com' \
        -keyout ~/.sites.key -out ~/.sites.crt &&
        cat ~/.sites.key ~/.sites.crt >~/.sites.pem &&
        write_server_settings "proxy = 'http://127.0.0.1:$1'" "ca_file = '~/.sites.crt'" &&
        start_sites "$1" ~/.sites.pem
}
