source "$REPOSITORY/tests/manual/setup/servers.sh"
