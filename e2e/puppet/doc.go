// Package puppet tests what "make dist" builds, with the real dpkg, rpm and Puppet. A test that installs
// anything runs in a mount namespace of its own, whose changes to /etc, /usr and /var are thrown away.
package puppet
