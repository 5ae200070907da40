source "$REPOSITORY/tests/manual/setup/two-pages.bash"

serve_two_pages 18320
