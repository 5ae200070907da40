# A release in a local folder, made by the real scripts. Its binary is a script that starts the one under test,
# which would take seconds to compress.
export RELEASES=file://$HOME/.releases
files=~/.releases/latest/download
tag=v$(toolbay --version | cut -d ' ' -f 2)

printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$(command -v toolbay)" >~/.binary
"$REPOSITORY/release/pack" "$tag" "$(uname -m)-unknown-linux-gnu" ~/.binary "$files" &&
    "$REPOSITORY/release/assemble" "$tag" "file://$files" "$files"
