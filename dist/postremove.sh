#!/bin/sh
# Runs after the deb or the rpm is removed or upgraded.
[ ! -d /run/systemd/system ] || systemctl daemon-reload || true
