#!/bin/bash
# Writes to $1 the archive of a small image: a shell, and this machine's Python with its NumPy.
set -euo pipefail
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
ask() { python3 -c "import numpy, sys, sysconfig; print($1)"; }
library=$root/usr/lib/python$(ask 'sysconfig.get_python_version()')
mkdir -p "$library/site-packages" "$root"/{etc,tmp,usr/{bin,lib64}}
for folder in bin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done

tar -C "$(ask 'sysconfig.get_path("stdlib")')" --exclude={test,site-packages,__pycache__,'config-*',idlelib} -c . | tar -C "$library" -x
(cd "$(ask 'numpy.__path__[0]')/.." && tar --exclude=tests -c numpy*) | tar -C "$library/site-packages" -x
cp -L /bin/{sh,cat,head,ls,sleep} "$root/usr/bin"
cp -L "$(ask sys.executable)" "$root/usr/bin/python3"
# The last is hardwon itself, which is mounted and needs its libraries there.
ldd "$root"/usr/bin/* "$library"/lib-dynload/*.so "$library"/site-packages/numpy/*/*.so "$2" | grep -o '[[:space:]]/[^ ]*' | sort -u |
  while read -r file; do
    case $file in
      "$root"/*) ;;
      /lib*) cp -L --parents "$file" "$root" ;;
      *) cp -L "$file" "$root/usr/lib" ;;
    esac
  done
echo "only in the image" >"$root/etc/mark"
chmod -R a+rX "$root"
tar -C "$root" -cf "$1" .
