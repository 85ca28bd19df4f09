# frozen_string_literal: true

require_relative '../../../puppet_x/yarnshim/render'

# @summary Writes a hash as the lines of a `container-executor.cfg`.
Puppet::Functions.create_function(:'yarnshim::cfg') do
  # @param settings Values by name. A hash is a section.
  # @return [String] The same bytes as `yarnshim conf render --format cfg` writes.
  # @example A section for the end of your own file
  #   yarnshim::cfg({ 'yarnshim' => { 'mode' => 'observe' } })
  dispatch :cfg do
    param 'Yarnshim::Cfg', :settings
    return_type 'String'
  end

  def cfg(settings)
    PuppetX::Yarnshim::Render.cfg(settings)
  end
end
