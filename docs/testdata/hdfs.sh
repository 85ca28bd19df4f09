#!/bin/bash
# Stands in for "hdfs dfs", on the folder $HDFS.
set -euo pipefail
test "$1" = dfs

case $2 in
-mkdir | -rm) "${2#-}" "$HDFS$3" ;;
-chown | -chmod) "${2#-}" "$3" "$HDFS$4" ;;
-text) compgen -G "$HDFS$3" | xargs zcat ;;
*) echo "$2: Unknown command" >&2 && exit 255 ;;
esac
