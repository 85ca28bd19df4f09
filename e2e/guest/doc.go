// Package guest holds the tests that need a kernel of their own: they mount
// cgroups, use swap and write to the top of the hierarchy, so they run in a
// QEMU machine that has no network and is thrown away afterwards.
//
// TestGuest boots the distribution's kernel once for each cgroup layout, runs
// the project's own test binaries there as root, and reports every inner test
// as a subtest. Two variables narrow it down:
//
//	YARNSHIM_GUEST_PACKAGES='./shim ./cgroup' YARNSHIM_GUEST_RUN=TestFoo \
//		go test ./e2e/guest -run Guest/v2 -v
//
// The kernel is downloaded with apt-get into the user's cache folder, under
// yarnshim/guest. It is never installed.
package guest
