# shellcheck shell=bash
# How Java is started, from a checkout and from the archive. Source this file.

# is_brief ARGUMENT...: whether the inputs come to less than 32 MB, and no option makes long work of them.
is_brief() {
    local long='run|customers|obfuscate|level|config' word previous='' inputs=() sizes
    for word; do
        [[ ! $word =~ ^--($long) ]] || return 1
        [[ $previous == @(-o|--output) || ! -e $word ]] || inputs+=("$word")
        previous=$word
    done
    if ((${#inputs[@]} == 0)) || { [[ -f kernelveil.toml ]] && grep -Eqw "$long" kernelveil.toml; }; then
        return 1
    fi
    sizes=$(du -cHks -- "${inputs[@]}" 2>/dev/null) || return 1
    sizes=${sizes##*$'\n'}
    ((${sizes%%[!0-9]*} < 32000))
}

# start FOLDER ARGUMENT...: the folder holds java, kernelveil.jar, and what scripts/train made for them.
start() {
    local build=$1 tuning=() quick=-XX:TieredStopAtLevel=1
    shift
    case ${1:-} in
    # These run much code a few million times each, so optimising it deeply costs more than it gains.
    protect | verify | retrace) tuning=(-XX:FreqInlineSize=50 -XX:InlineSmallCode=500 -Xmn200m -Xms600m) ;;
    # These spend their time in native code, and end before the optimising compiler has earned its cost.
    list | extract | audit | nvcc) tuning=("$quick") ;;
    esac
    # On a small input, so do these.
    if [[ ${1:-} == @(protect|verify|retrace|trace) ]] && is_brief "${@:2}"; then
        tuning+=("$quick")
    fi

    # In the C locale, which containers have, Java cannot open a file whose name is not ASCII.
    [[ ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} != @(C|POSIX) ]] || export LC_ALL=C.UTF-8

    exec "$build/java" "@${BASH_SOURCE[0]%/*}/java-options" ${tuning[@]+"${tuning[@]}"} \
        -XX:AOTCache="$build/kernelveil.aot" -Djava.library.path="$build/native" -Dorg.sqlite.lib.path="$build/native" \
        -jar "$build/kernelveil.jar" "$@"
}
