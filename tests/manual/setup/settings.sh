# The page begins with a component that the reader already has.
cp "$REPOSITORY/target/guests/docs.wasm" .
