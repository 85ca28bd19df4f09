# frozen_string_literal: true

require 'json'
require 'open3'

module PuppetX
  module Yarnshim
    # Calls `yarnshim conf`. Only an agent may: nothing that a server evaluates runs the program.
    module Conf
      class << self
        def program
          Puppet::Util.which('yarnshim') || Puppet::Util.which('/usr/bin/yarnshim')
        end

        # Each property's value as it is written, by name.
        def values(path)
          JSON.parse(run(['get', '--json', path]))['properties'].to_h { |entry| entry.values_at('name', 'raw') }
        end

        # A nil removes its key. The values go through a pipe, since anyone can read a command line.
        def set(path, values)
          run(['set', path, '--data', '-'], input: JSON.generate(values))
        end

        def findings(path, options)
          JSON.parse(run(['check', '--json', *options, path], statuses: [0, 1]))['findings']
        end

        def describe(finding)
          "#{finding['rule']}: #{[finding['property'], finding['message'], finding['fix']].map(&:to_s).reject(&:empty?).join(': ')}"
        end

        private

        def run(arguments, input: '', statuses: [0])
          raise Puppet::Error, 'yarnshim is not installed; manage its package, or include the class yarnshim' unless program

          output, errors, status = Open3.capture3(program, 'conf', *arguments, stdin_data: input)
          output, errors = [output, errors].map { |text| text.force_encoding('UTF-8').scrub }
          raise Puppet::Error, "#{errors}#{output}".strip unless statuses.include?(status.exitstatus)

          output
        end
      end
    end
  end
end
