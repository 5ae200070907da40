# Building a project in Python or TypeScript with no host. It is sourced from the repository's root.

# These builds are not reproducible, so each would otherwise be compiled anew on every run.
is_current() {
    local built=$1
    shift
    [[ -f $built && -z $(git ls-files -co --exclude-standard -z wit "$@" | xargs -0 -I{} find {} -newer "$built") ]]
}

# Runs the script that `toolbay build` would.
build_with() {
    local interpreter=$1 script=$PWD/$2 project=$3 built=$4/${3##*/}.wasm
    is_current "$built" "$project" "${script%/*}" || (cd "$project" && "$interpreter" "$script" "$built")
}
