source "$REPOSITORY/tests/manual/setup/guests.bash"
source "$REPOSITORY/tests/manual/setup/two-pages.bash"

put_guest python-libraries.md libraries-python/main.py pages && serve_two_pages 18310
