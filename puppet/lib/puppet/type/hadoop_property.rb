# frozen_string_literal: true

require 'pathname'
require_relative '../../puppet_x/yarnshim/render'

Puppet::Type.newtype(:hadoop_property) do
  @doc = <<~DOC
    @summary Manages one property in a Hadoop XML file that nobody templates.

    An edit changes only the bytes that it must, and needs the `yarnshim` program on the agent.
    The resource fails if the catalog also sets the whole file's content. In a file named `yarn-site.xml`,
    no property is changed if the catalog's changes together would add an error to those of `yarnshim conf check`.

    `puppet resource hadoop_property` lists each `*-site.xml` in `$HADOOP_CONF_DIR`, or in `/etc/hadoop/conf`.

    **Autorequires:** the file, the folders above it, the package `yarnshim`, and the plugin if the class `yarnshim` installs it.

    @example One property
      hadoop_property { 'yarn.nodemanager.vmem-check-enabled':
        path  => '/etc/hadoop/conf/yarn-site.xml',
        value => false,
      }
    @example The title can give both the path and the key
      hadoop_property { '/etc/hadoop/conf/ssl-server.xml:ssl.server.keystore.password':
        value => Sensitive($password),
      }
  DOC

  ensurable do
    desc 'Whether the file has the property.'
    defaultvalues
    defaultto { :present if @resource.managed? }
  end

  newparam(:name, namevar: true) do
    desc 'The key, or `PATH:KEY`, or anything if both are given.'
  end

  newparam(:path) do
    desc "The file, which must exist. The default is the title's."
    defaultto { @resource[:name][%r{\A(/[^:]*):}, 1] }
    validate { |path| raise ArgumentError, "#{path.inspect} is not an absolute path" unless Puppet::Util.absolute_path?(path) }
  end

  newparam(:key) do
    desc "The property's name. The default is the title's."
    defaultto { @resource[:name].sub(%r{\A/[^:]*:}, '') }
  end

  newparam(:ignore_rules) do
    desc 'Rules of `yarnshim conf check` that do not stop an edit.'
    munge { |rules| Array(rules) }
  end

  newproperty(:value, array_matching: :all) do
    desc 'A string, a number, a Boolean, or a list of them, which is joined with commas. The whole may be `Sensitive`.'

    validate do |item|
      next if [String, Numeric, TrueClass, FalseClass].any? { |kind| item.is_a?(kind) }

      raise ArgumentError, 'give a string, a number, a Boolean or a list of them, with any Sensitive around the whole'
    end

    def should
      PuppetX::Yarnshim::Render.text(@should) if @should
    end

    def insync?(current)
      current == should
    end
  end

  validate do
    raise ArgumentError, 'give a path, or a title of the form PATH:KEY' unless self[:path]
    if self[:ensure] == :present && should(:value).to_s.empty?
      raise ArgumentError, 'give a value, or ensure => absent: Hadoop ignores a property with an empty value'
    end
  end

  autorequire(:package) { 'yarnshim' }

  autorequire(:file) do
    plugin = catalog.resource(:file, 'yarnshim plugin')
    Pathname.new(self[:path]).ascend.map(&:to_s) + (plugin && plugin[:ensure] != :absent ? [plugin] : [])
  end
end
