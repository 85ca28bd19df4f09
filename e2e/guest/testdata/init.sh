#!/bin/sh
# Process 1 of the small guest: sets up the cgroup layout that the kernel's
# command line names, runs the test binaries and powers off.
set -eu
export PATH=/usr/bin:/bin
test $$ = 1 # nowhere but in the guest

# The disk may have been made by an ordinary user.
chown -hR 0:0 /etc /lib* /opt /root /sbin /src /tmp /usr /var /bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs -o mode=755,nosuid,nodev run /run
mkdir /dev/pts /dev/shm
mount -t devpts -o ptmxmode=666 devpts /dev/pts
mount -t tmpfs -o mode=1777,nosuid,nodev shm /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
ip link set lo up
swapon /dev/vdb

cd /sys/fs
case ${guest_layout:?} in
v2)
	mount -t cgroup2 cgroup2 cgroup
	echo '+memory +cpu' >cgroup/cgroup.subtree_control
	;;
v1)
	mount -t tmpfs -o mode=755 cgroup cgroup
	for controllers in memory freezer cpu,cpuacct; do
		mkdir "cgroup/$controllers"
		mount -t cgroup -o "$controllers" cgroup "cgroup/$controllers"
	done
	ln -s cpu,cpuacct cgroup/cpu
	ln -s cpu,cpuacct cgroup/cpuacct
	test -e cgroup/memory/memory.memsw.usage_in_bytes
	;;
esac

/opt/run-suites
poweroff -f
