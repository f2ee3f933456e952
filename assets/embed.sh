#!/bin/sh
# Prints a C file that holds the named files; see include/opo/base/assets.h.
set -eu
echo '#include "opo/base/assets.h"'
index=0
for file; do
    echo "static const unsigned char bytes_${index}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    index=$((index + 1))
done
echo 'const struct asset assets[] = {'
index=0
for file; do
    echo "{\"${file#assets/}\", (const char *)bytes_$index, sizeof bytes_$index - 1},"
    index=$((index + 1))
done
echo '{0}};'
