# For the pages whose plugin takes too long to build. Each shows a part of a guest that is already built.

# put_guest PAGE SOURCE NAME puts the guest of tests/guests/SOURCE into the plugin folder as NAME. It fails
# if the page's version of that file has a line that the guest lacks, apart from its imports and exports.
put_guest() {
    local page=$1 source=$2 name=$3
    local guest=${source%%/*} file=${source#*/} shown
    shown=$(sed -n "\|^\`\`\`.* file=$name/$file\$|,\|^\`\`\`\$|p" "$REPOSITORY/docs/$page")
    if [[ -z $shown ]]; then
        echo "$page shows no $name/$file"
        return 1
    fi
    if grep -vE '^(```|from |import |export!)' <<<"$shown" | grep -vxFf "$REPOSITORY/tests/guests/$source"; then
        echo "$page shows the lines above, but tests/guests/$source does not have them"
        return 1
    fi
    mkdir -p ~/.local/share/toolbay/plugins
    cp "$REPOSITORY/target/guests/$guest.wasm" ~/.local/share/toolbay/plugins/"$name.wasm"
}
