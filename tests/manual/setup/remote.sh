source "$REPOSITORY/tests/manual/setup/sites.bash"

# The mock issuer signs anyone in at once, so the browser only has to follow its redirect.
# It is a script because BROWSER is a list, which the colon in the proxy's address would split.
cat >~/.browser <<'END'
#!/bin/sh
exec curl --silent --location --output /dev/null --cacert ~/.sites.crt --proxy 127.0.0.1:18210 --noproxy 127.0.0.1 "$1"
END
chmod +x ~/.browser
export BROWSER=~/.browser
unset SSH_CONNECTION

start_named_sites 18210
