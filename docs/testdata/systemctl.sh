#!/bin/bash
# Has the real systemctl enable a unit without starting it, since no systemd runs.
[[ $1 != enable || $2 != --now ]] || set -- enable "${@:3}"
exec /usr/bin/systemctl "$@"
