# The page starts in a checkout that has been built.
mkdir -p target/release
ln -s "$(command -v toolbay)" target/release/toolbay
ln -s "$REPOSITORY/target/guests" target/guests
