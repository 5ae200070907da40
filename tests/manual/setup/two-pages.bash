# serve_two_pages PORT starts a site on loopback, whose pages /a and /b have one word each.
serve_two_pages() {
    mkdir ~/.site
    printf Hello >~/.site/a
    printf world >~/.site/b
    python3 -m http.server --bind 127.0.0.1 --directory ~/.site "$1" &>/dev/null &
    timeout 30 bash -c "until : </dev/tcp/127.0.0.1/$1; do sleep 0.05; done"
}
