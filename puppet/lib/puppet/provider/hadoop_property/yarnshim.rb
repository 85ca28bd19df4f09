# frozen_string_literal: true

require 'tmpdir'
require_relative '../../../puppet_x/yarnshim/conf'

Puppet::Type.type(:hadoop_property).provide(:yarnshim) do
  desc 'Reads and edits the file with `yarnshim conf`.'

  def self.conf
    PuppetX::Yarnshim::Conf
  end

  def self.instances
    folder = File.expand_path(ENV.fetch('HADOOP_CONF_DIR', '/etc/hadoop/conf'))
    Dir.glob('*-site.xml', base: folder).sort.flat_map do |file|
      values(File.join(folder, file)).keys.map { |key| new(name: "#{folder}/#{file}:#{key}") }
    end
  end

  # A file is read again only once it has changed.
  def self.values(path)
    return {} unless File.exist?(path)

    stat = File.stat(path)
    (@values ||= {})[[path, stat.ino, stat.size, stat.ctime]] ||= conf.values(path)
  end

  def exists?
    refuse_conflicts if resource.catalog && resource.managed?
    # A run with --noop has not installed the package.
    (conf.program || !resource.noop?) && !value.nil?
  end

  def value
    self.class.values(resource[:path])[resource[:key]]
  end

  def value=(_)
    refuse_new_errors if File.basename(resource[:path]) == 'yarn-site.xml' && File.exist?(resource[:path])
    conf.set(resource[:path], wanted([resource]))
  end

  def create
    self.value = resource[:value]
  end
  alias_method :destroy, :create

  private

  def conf
    self.class.conf
  end

  def wanted(resources)
    resources.to_h { |each| [each[:key], each[:ensure] == :absent ? nil : each[:value]] }
  end

  # The catalog's resources of some types that are about this file, under whatever name: /etc/hadoop/conf is often a link.
  def on_this_file(*types)
    resource.catalog.resources.select do |other|
      path = types.include?(other.type) && (other[:path] || other.title)
      path && (path == resource[:path] || File.identical?(path, resource[:path]))
    end
  end

  def siblings
    on_this_file(:hadoop_property).select(&:managed?)
  end

  def refuse_conflicts
    owner = on_this_file(:file, :concat_file).find { |other| owns_content?(other) }
    if owner
      raise Puppet::Error, "#{owner.ref} sets the whole file, so the two would undo each other on every run. " \
                           'Merge the property into its data, as with yarnshim::properties, or call yarnshim::xml from its template'
    end
    conflicting = siblings.find { |other| other[:key] == resource[:key] && wanted([other]) != wanted([resource]) }
    raise Puppet::Error, "#{conflicting.ref} wants something else of the same property" if conflicting
  end

  def owns_content?(file)
    file[:replace] != false && (file.type == :concat_file || file.parameter(:content) || file.parameter(:source))
  end

  # The changes are tried together, since one of them alone may be wrong until the next is made.
  def refuse_new_errors
    before = errors(resource[:path])
    added = errors_once_changed.reject { |finding| before.any? { |old| same?(old, finding) } }
    return if added.empty?

    raise Puppet::Error, "#{resource[:path]} is left as it was, because the catalog's properties would add errors to it:\n" +
                         added.map { |finding| conf.describe(redact(finding)) }.join("\n")
  end

  def same?(one, other)
    one.values_at('rule', 'property') == other.values_at('rule', 'property')
  end

  def errors_once_changed
    Dir.mktmpdir('yarnshim') do |scratch|
      copy = copy_into(scratch)
      conf.set(copy, wanted(siblings.reject(&:noop?)))
      errors(copy)
    end
  end

  # Not beside the file, where another user might swap the copy for a link. Its neighbours are linked, for its includes.
  def copy_into(scratch)
    folder, name = File.split(resource[:path])
    (Dir.children(folder) - [name]).each { |other| File.symlink(File.join(folder, other), File.join(scratch, other)) }
    File.join(scratch, name).tap { |copy| IO.copy_stream(resource[:path], copy) }
  end

  def errors(path)
    ignored = siblings.flat_map { |each| each[:ignore_rules] || [] }.uniq
    options = ['--kind', 'site'] + (ignored.empty? ? [] : ['--ignore', ignored.join(',')])
    conf.findings(path, options).select { |finding| finding['severity'] == 'error' }
  end

  # A message may quote any value that another refers to.
  def redact(finding)
    siblings.any? { |each| each.parameter(:value)&.sensitive } ? finding.slice('rule', 'property') : finding
  end
end
