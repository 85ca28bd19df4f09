# @summary The package, the executor's group and mode, and the folders of the records.
#
# @api private
class yarnshim::install {
  $executor = '/usr/lib/yarnshim/bin/container-executor'

  if $yarnshim::ensure == 'present' {
    $executor_mode = $yarnshim::settings['privilege'] ? { 'none' => '0755', default => '6050' }

    exec { "yarnshim: ${yarnshim::user} is in the group ${yarnshim::group}":
      command  => "echo 'The NodeManager could not run the executor. Correct yarnshim::user or yarnshim::group.'; false",
      unless   => "id -Gn ${yarnshim::user} | tr ' ' '\\n' | grep -qxF ${yarnshim::group}",
      path     => ['/usr/bin', '/bin'],
      provider => shell,
    }
    # A change of group clears the setuid bit, which a file resource would not notice until the next run.
    -> exec { "yarnshim: give the executor to ${yarnshim::group}":
      command  => "install -g ${yarnshim::group} -m ${executor_mode} ${executor} ${executor}.new && mv -fT ${executor}.new ${executor}",
      unless   => "find ${executor} -group ${yarnshim::group} | grep -q .",
      path     => ['/usr/bin', '/bin'],
      provider => shell,
    }
    # With no ensure, a missing executor is not replaced by an empty file.
    -> file { $executor:
      owner => 'root',
      group => $yarnshim::group,
      mode  => $executor_mode,
    }

    $spool = $yarnshim::settings['spool.dir'].lest || { '/var/spool/yarnshim' }
    $folders = { $spool => '0700', $yarnshim::archive_url => '0750' }.filter |$path, $_mode| { $path =~ /\A\// }
    $folders.each |$path, $mode| {
      yarnshim::folder { $path:
        owner => 'yarnshim',
        mode  => $mode,
      }
    }
    $files = [Exec["yarnshim: give the executor to ${yarnshim::group}"], Yarnshim::Folder[$folders.keys]].flatten
  } elsif $yarnshim::installed {
    $files = []
  } else {
    file { $executor:
      group => 'root',
      mode  => '0755',
    }
    file { ['/usr/lib/yarnshim/etc/hadoop', "${executor}.new"]:
      ensure => absent,
    }
    $files = File[$executor, '/usr/lib/yarnshim/etc/hadoop']
  }

  if $yarnshim::manage_package {
    package { 'yarnshim':
      ensure   => if $yarnshim::installed { $yarnshim::package_ensure } else { 'absent' },
      source   => $yarnshim::package_source,
      provider => $yarnshim::package_source.then |$source| { if $source =~ /\.rpm\z/ { 'rpm' } else { 'dpkg' } },
    }
    if $yarnshim::installed {
      Package['yarnshim'] -> $files
    } else {
      $files -> Package['yarnshim']
    }
  }
}
