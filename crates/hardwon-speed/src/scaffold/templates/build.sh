# Builds the project in its own way, and links the driver against the objects that this leaves.
set -e
PROJECT_BUILD
objects=$(find . -name '*.o' ! -path '*/CompilerId*' ! -ipath '*test*' | sort)
rm -f .hardwon/objects.a
echo "$objects" | while read -r object; do ar qc .hardwon/objects.a ${object:+"$object"}; done
ranlib .hardwon/objects.a
[ -n "$objects" ] || set -- SOURCES
COMPILE -o .hardwon/driver "$@" .hardwon/objects.a -Wl,--allow-multiple-definition -lm -pthread
