source "$REPOSITORY/tests/manual/setup/sites.bash"

# The mock issuer signs anyone in at once, so the browser only has to follow its redirect.
unset SSH_CONNECTION
export BROWSER="curl --silent --location --output /dev/null --cacert $HOME/.sites.crt --proxy 127.0.0.1:18210 --noproxy 127.0.0.1"

start_named_sites 18210
