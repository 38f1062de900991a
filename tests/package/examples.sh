# shellcheck shell=bash
# What the two checks of the manual's examples share. They work in the folder $work, which goes when they end.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each block of each page becomes a file, such as $blocks/modelling/arrays-1.cpp for the first of C++ under "Arrays".
# The blocks above a page's first section are under "top". PAGE/order lists them all.
blocks=$work/blocks
for page in "$checkout/README.md" "$checkout"/docs/*.md; do
  folder=$blocks/$(basename "$page" .md)
  mkdir -p "$folder"
  touch "$folder/order"
  awk -v folder="$folder" '
    BEGIN { section = "top" }
    /^```$/ { close(target); target = ""; next }
    target != "" { print > target; next }
    /^##+ / { section = tolower($0); gsub(/[^a-z0-9]+/, "-", section); gsub(/^-|-$/, "", section) }
    /^```/ {
      language = substr($0, 4)
      target = folder "/" section "-" ++count[section, language] "." language
      print target > (folder "/order")
    }' "$page"
done

# is_model BLOCK: whether it is Csoft.
is_model() { [[ $1 == *.cpp ]] && grep -q '^void Model(' "$1"; }

# name_of BLOCK: the file that it is, if its first line is "// NAME.cpp".
name_of() { sed -n '1s|^// \([a-z_]*\.[ch]pp\)$|\1|p' "$1"; }

# write_files BLOCK...: writes the files that they show. In a console, "$ cat NAME" is followed by a file's text.
write_files() {
  local block name
  for block in "$@"; do
    name=$(name_of "$block")
    [[ -z $name ]] || cp "$block" "$name"
    [[ $block != *.console ]] ||
      awk '/^\$ / { target = $2 == "cat" && NF == 3 ? $3 : ""; next } target != "" { print > target }' "$block"
  done
}
