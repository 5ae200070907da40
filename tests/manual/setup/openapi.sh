source "$REPOSITORY/tests/manual/setup/sites.bash"

export BILLING_TOKEN=$sites_token
start_named_sites 18220
