#!/bin/sh
# The guest's first process: finds the root disk and starts its /sbin/init.
# A failure ends it, and the kernel's panic then ends the guest.
set -eu
export PATH=/bin
test $$ = 1 # nowhere but in the guest

mkdir -p /dev /disk
mount -t devtmpfs dev /dev
for module in /modules/*.ko; do
	if [ -e "$module" ]; then insmod "$module"; fi
done
mount -t ext4 /dev/vda /disk
mkswap /dev/vdb >/dev/null
mount -o move /dev /disk/dev
exec switch_root /disk /sbin/init
