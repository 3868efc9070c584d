# shellcheck shell=bash
# Times whole processes side by side. Source this file.

RUNS=${RUNS:-7}

median() { sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }

# side_by_side LABEL FIRST SECOND [PREPARE]: runs the two shell commands in turn, after one round that is not counted,
# and prints the medians of their seconds and peak megabytes, and of the ratio within each round. PREPARE runs before
# each command, untimed.
side_by_side() {
    local label=$1 results round command
    results=$(mktemp)
    for ((round = 0; round <= RUNS; round++)); do
        for command in "$2" "$3"; do
            bash -c "${4:-}"
            local start=$EPOCHREALTIME
            /usr/bin/time --format %M --output "$results.memory" bash -c "$command" >/dev/null || return
            ((round == 0)) || printf '%s ' "$start" "$EPOCHREALTIME" "$(<"$results.memory")" >>"$results"
        done
        ((round == 0)) || echo >>"$results"
    done
    column_median() { awk "{ print $1 }" "$results" | median; }
    # shellcheck disable=SC2016 # These are awk's variables.
    printf '%s: %.2f s and %.0f MB against %.2f s and %.0f MB; time ratio %.2f\n' "$label" \
        "$(column_median '$2 - $1')" "$(column_median '$3 / 1000')" "$(column_median '$5 - $4')" \
        "$(column_median '$6 / 1000')" "$(column_median '($2 - $1) / ($5 - $4)')"
    rm "$results" "$results.memory"
}
