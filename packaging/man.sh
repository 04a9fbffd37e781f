#!/bin/sh
# man.sh ASSAY VERSION FOLDER: writes a man page for assay and for each of its commands.
set -eu
assay=$1 version=$2 folder=$3
convert=$(dirname "$0")/man.awk
mkdir -p "$folder"
"$assay" --help | sed -n '/^Commands:/,/^$/s/^  //p' | while read -r name summary; do
    "$assay" "$name" --help | awk -v page="assay-$name" -v summary="$summary" -v version="$version" -f "$convert" \
        >"$folder/assay-$name.1"
done
"$assay" --help | awk -v page=assay -v summary="Record benchmarks" -v version="$version" -f "$convert" >"$folder/assay.1"
