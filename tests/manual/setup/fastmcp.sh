source "$REPOSITORY/tests/manual/setup/guests.bash"

put_guest fastmcp.md fastmcp-python/main.py bookshop
