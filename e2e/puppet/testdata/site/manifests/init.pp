# @summary A module that owns yarn-site.xml, and knows nothing of yarnshim.
#
# @param managers The ResourceManagers' hosts.
# @param disks The folders for containers' files.
# @param ratio Virtual memory allowed for each byte of physical.
# @param extras Properties that win over the others.
# @param template The template, which the third way of adopting yarnshim adds a line to.
class site (
  Array[String] $managers = ['one.example.org', 'two.example.org'],
  Array[String] $disks    = ['/srv/b', '/srv/a'],
  Float         $ratio    = 5.0,
  Hash          $extras   = { 'yarn.log-aggregation-enable' => true },
  String        $template = 'site/yarn-site.xml.erb',
) {
  file { 'yarn-site':
    path    => '/etc/hadoop/conf/yarn-site.xml',
    content => template($template),
  }
}
