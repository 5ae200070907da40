# The example runs a published server. Only `install` needs the network, so the other commands get none.
toolbay() {
    if [[ $1 == install ]]; then
        command toolbay "$@"
    elif ((EUID == 0)); then
        unshare --net toolbay "$@"
    else
        unshare --net --map-current-user toolbay "$@"
    fi
}
