"""What lets ordinary libraries run on WASI, which has no threads, no TLS and few sockets."""
