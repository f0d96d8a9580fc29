#!/bin/bash
# Takes examples/engine/engine.c through a crash, a second crash during recovery, and damage to its log.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

engine=$scratch/engine log=$scratch/log live=$scratch/live.db
"${cc[@]}" -std=c99 -Iinclude -o "$engine" examples/engine/engine.c "$build/libpglzx.a"

# overwrite FILE OFFSET: puts the standard input there.
overwrite() { dd of="$1" seek="$2" oflag=seek_bytes conv=notrunc status=none; }

# stops_with CAUSE LOG [FIRST_RECORD]
stops_with() {
    if "$engine" replay "$size" "$2" "$live" "${@:3}" 2>"$scratch/error"; then
        fail "replay at $size bytes did not stop for: $1"
    fi
    grep -qx "engine: record [0-9]*: $1" "$scratch/error" ||
        fail "expected \"$1\", but got: $(cat "$scratch/error")"
}

for size in 512 4096 65536; do
    python3 examples/sqlite_pages.py "$size" "$scratch/$size"
    commits=("$scratch/$size"/*.db)
    "$engine" log "$size" "$log" "${commits[@]}"

    # The crash left the checkpoint's file, with the first page torn. Each commit changes that one.
    cp "${commits[0]}" "$live"
    head -c $((size / 2)) <(yes torn) | overwrite "$live" $((size / 2))
    read -r images _ deltas _ < <("$engine" replay "$size" "$log" "$live")
    cmp "$live" "${commits[-1]}"
    ((images > 1 && deltas > 30)) || fail "only $images images and $deltas deltas at $size bytes"

    # One more commit changes one byte of that page, so the log now ends with a delta.
    cp "$live" "$scratch/last.db"
    printf '\1' | overwrite "$scratch/last.db" 63
    "$engine" log "$size" "$log" "${commits[@]}" "$scratch/last.db"
    last=$((images + deltas))

    # Damage to that delta stops replay with its cause, and leaves the page as it was.
    cp "$log" "$scratch/damaged"
    printf '\377' | overwrite "$scratch/damaged" $(($(stat -c %s "$log") - 1))
    stops_with damaged "$scratch/damaged" "$last"
    head -c -1 "$log" >"$scratch/cut"
    stops_with "the log ends inside it" "$scratch/cut" "$last"
    cmp "$live" "${commits[-1]}"

    # Recovery writes the page, crashes before it notes that, and starts there again.
    same "replay" "0 images, 1 deltas, 0 skipped" "$("$engine" replay "$size" "$log" "$live" "$last")"
    same "replay" "0 images, 0 deltas, 1 skipped" "$("$engine" replay "$size" "$log" "$live" "$last")"
    cmp "$live" "$scratch/last.db"

    # A delta alone cannot mend a torn page.
    head -c $((size / 2)) <(yes torn) | overwrite "$live" $((size / 2))
    stops_with "delta is for another base" "$log" "$last"
done
