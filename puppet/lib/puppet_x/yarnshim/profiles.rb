# frozen_string_literal: true

require 'json'

module PuppetX
  module Yarnshim
    # Reads profiles.json, which `make module` copies from the Go package yarnconf.
    module Profiles
      class << self
        def properties(name, hadoop)
          profile = definition['profiles'].fetch(name)
          hadoop ||= definition['default_hadoop']
          raise ArgumentError, "the profile #{name} needs Hadoop #{profile['since']} or later, not #{hadoop}" if before?(hadoop, profile['since'])

          # No block for to_h: the server of Puppet 7 may run Ruby 2.5.
          profile['properties'].select { |entry| applies?(entry, hadoop) }.map { |entry| entry.values_at('name', 'value') }.to_h
        end

        def sizing(total_mb, cores, reserve_mb)
          tables = definition['sizing']
          reserve_mb ||= look_up(tables['reserve_mb'], total_mb)
          step = look_up(tables['step_mb'], total_mb)
          memory = (total_mb - reserve_mb) / step * step
          raise ArgumentError, "#{total_mb} MB, less a reserve of #{reserve_mb} MB, leaves no room for a container" if memory < step

          figures = { 'memory' => memory, 'step' => step, 'cores' => cores }
          tables['properties'].map { |entry| [entry['name'], figures.fetch(entry['from']).to_s] }.to_h
        end

        private

        # Not kept: a server outlives an upgrade of the module.
        def definition
          JSON.parse(File.read(File.join(__dir__, 'profiles.json'), encoding: 'UTF-8'))
        end

        def applies?(entry, hadoop)
          !before?(hadoop, entry.fetch('since', '0.0')) && (!entry['before'] || before?(hadoop, entry['before']))
        end

        def before?(one, other)
          (numbers(one) <=> numbers(other)).negative?
        end

        def numbers(version)
          version.match(/\A(\d+)\.(\d+)(?:\.(\d+))?/).captures.map(&:to_i)
        end

        def look_up(table, total_mb)
          table.reverse.find { |row| total_mb > row['above_mb'] }['value']
        end
      end
    end
  end
end
