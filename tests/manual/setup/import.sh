source "$REPOSITORY/tests/manual/setup/sites.bash"

export TRACKER_TOKEN=$sites_token
mkdir ~/notes
# The mocks go by their address here, because npm would use the proxy that gives them names.
write_server_settings "registry = 'http://127.0.0.1:18230'"
start_sites 18230
