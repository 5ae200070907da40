source "$REPOSITORY/tests/manual/setup/guests.bash"

put_guest databases.md databases-rust/src/lib.rs library || return

# PostgreSQL refuses to run as root, and its own user cannot enter the page's home.
cluster=$(mktemp -d)
as_owner=()
if ((EUID == 0)); then
    chown postgres "$cluster"
    as_owner=(runuser -u postgres --)
fi
programs=${POSTGRES_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)}
postgres_tool() { (cd "$cluster" && "${as_owner[@]}" "$programs/$1" "${@:2}"); }
trap 'postgres_tool pg_ctl stop -D data -m immediate; rm -rf "$cluster"' EXIT

postgres_tool initdb -D data -U toolbay --no-sync --auth-local=trust --auth-host=scram-sha-256 || return
postgres_tool pg_ctl start -w -D data -l log -o "-p 18332 -h 127.0.0.1 -k $cluster" || return
postgres_tool psql -h "$cluster" -p 18332 -U toolbay postgres -c "
    CREATE TABLE books AS VALUES ('Emma'), ('Persuasion');
    ALTER TABLE books RENAME column1 TO title;
    CREATE ROLE reader LOGIN PASSWORD 'sesame';
    GRANT SELECT ON books TO reader" || return

mkdir ~/secrets
echo postgres://reader:sesame@localhost:18332/postgres >~/secrets/db
