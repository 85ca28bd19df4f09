#!/bin/sh
# Runs before the deb or the rpm is removed or upgraded. The account, the spool and the archive stay.
set -eu

# dpkg says "remove", and rpm how many versions will be left.
[ "$1" = remove ] || [ "$1" = 0 ] || exit 0

# yarnshim.service is left running: containers may still live beneath its cgroup.
[ ! -d /run/systemd/system ] || systemctl stop yarnshim-archive.timer yarnshim-metrics.service || true
systemctl --quiet disable yarnshim.service yarnshim-archive.timer yarnshim-metrics.service 2>/dev/null || true
rm -f /usr/lib/yarnshim/bin/container-executor /usr/lib/yarnshim/bin/container-executor.new
