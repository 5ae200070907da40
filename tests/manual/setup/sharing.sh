# A registry with no login.
cat >registry.yml <<END
version: 0.1
storage: { filesystem: { rootdirectory: $HOME/blobs } }
http: { addr: '127.0.0.1:5071' }
END
docker-registry serve registry.yml &
timeout 30 bash -c 'until : </dev/tcp/127.0.0.1/5071; do sleep 0.05; done' || return

# An update of the plugin, which differs by an empty custom section named "next".
mkdir update
{ cat "$REPOSITORY/target/guests/docs.wasm"; printf '\0\5\4next'; } >update/docs.wasm
