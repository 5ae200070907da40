# The local site that the page's plugin is denied.
python3 -m http.server --bind 127.0.0.1 8431 &
