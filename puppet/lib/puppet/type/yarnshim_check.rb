# frozen_string_literal: true

require_relative '../../puppet_x/yarnshim/conf'

Puppet::Type.newtype(:yarnshim_check) do
  @doc = <<~DOC
    @summary Runs `yarnshim conf check` on every run, logs its warnings, and fails on its errors. Use `yarnshim::check`.

    @api private
  DOC

  newparam(:path, namevar: true) do
    desc 'The file to check.'
  end

  newparam(:options) do
    desc 'The options of `yarnshim conf check`.'
  end

  newproperty(:errors) do
    desc 'How many errors are accepted.'
    defaultto 0

    def retrieve
      errors, warnings = resource.findings.partition { |finding| finding['severity'] == 'error' }
      warnings.each { |finding| resource.warning(PuppetX::Yarnshim::Conf.describe(finding)) }
      resource.notice('no file resource has this path, so a change is checked only after it is made') unless resource.guarded?
      @errors = errors.map { |finding| PuppetX::Yarnshim::Conf.describe(finding) }
      @errors.size
    end

    def sync
      raise Puppet::Error, @errors.join("\n")
    end
  end

  autorequire(:hadoop_property) { edits }

  def findings
    # A run with --noop has neither installed the package nor written the file.
    return [] if noop? && !(PuppetX::Yarnshim::Conf.program && File.exist?(self[:path]))

    PuppetX::Yarnshim::Conf.findings(self[:path], self[:options])
  end

  def edits
    catalog.resources.select { |other| other.type == :hadoop_property && other[:path] == self[:path] }
  end

  # A collector that matches nothing says nothing.
  def guarded?
    catalog.resource(:file, self[:path])&.[](:validate_cmd) || edits.any?
  end
end
