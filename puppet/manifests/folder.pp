# @summary A folder that root gives an owner and a mode. Whoever could put a link on the way to it could be given any other.
#
# @api private
#
# @param owner Its user and its group.
# @param mode Its mode.
# @param path The folder, which may be a link of root's.
define yarnshim::folder (
  Yarnshim::Name $owner,
  String[4, 4]   $mode,
  Yarnshim::Path $path = $title,
) {
  $names = $path.split('/')
  $above = Integer[1, $names.size - 1].map |$count| { "${names[0, $count].join('/')}/" }.join(' ')

  exec { "yarnshim: the folders above ${path} are root's alone":
    command  => "ls -ld ${above}; echo 'Each must exist, belong to root, and be writable by no one else.'; false",
    unless   => "test -z \"\$(find ${above} -maxdepth 0 '(' ! -user root -o -perm /022 ')' 2>&1)\"",
    path     => ['/usr/bin', '/bin'],
    provider => shell,
  }
  -> file { $path:
    ensure => directory,
    links  => follow,
    owner  => $owner,
    group  => $owner,
    mode   => $mode,
  }
}
