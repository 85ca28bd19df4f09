# frozen_string_literal: true

module PuppetX
  module Yarnshim
    # Writes the same bytes as `yarnshim conf render`, and refuses the same input.
    module Render
      # Line ends are escaped because a parser would turn each kind into LF.
      ESCAPES = {
        '&' => '&amp;', '<' => '&lt;', '>' => '&gt;',
        "\n" => '&#10;', "\r" => '&#13;', "\u0085" => '&#133;', "\u2028" => '&#8232;'
      }.freeze
      NOT_XML = /[\u0000-\u0008\u000b\u000c\u000e-\u001f\ufffe\uffff]/.freeze
      NOT_CFG = /[#=\p{Cc}]|\A\p{Space}|\p{Space}\z/.freeze

      class << self
        def xml(properties)
          sorted(properties).map { |name, entry| property(name, entry.is_a?(Hash) ? entry : { 'value' => entry }) }.join
        end

        def cfg(settings)
          sections, plain = sorted(settings).partition { |_, value| value.is_a?(Hash) }
          blocks = sections.reject { |_, keys| keys.compact.empty? }.map { |name, keys| "[#{cfg_name(name)}]\n#{cfg_lines(sorted(keys))}" }
          [cfg_lines(plain), *blocks].reject(&:empty?).join("\n")
        end

        # A list is written with commas.
        def text(value)
          joined = Array(value).join(',').force_encoding('UTF-8')
          raise ArgumentError, 'a name or a value is not valid UTF-8' unless joined.valid_encoding?

          joined
        end

        private

        def sorted(hash)
          hash.compact.transform_keys { |name| text(name) }.sort_by(&:first)
        end

        def property(name, entry)
          raise ArgumentError, "the name #{name.inspect} is empty, or has a space at one end" if name.match?(/\A[\0- ]|[\0- ]\z|\A\z/)

          parts = { 'name' => name, 'value' => text(entry['value']) }
          parts['final'] = 'true' if entry['final']
          parts['description'] = text(entry['description']) unless entry['description'].to_s.empty?
          "  <property>\n#{parts.map { |tag, content| element(name, tag, content) }.join}  </property>\n"
        end

        def element(name, tag, content)
          raise ArgumentError, "the #{tag} of #{name.inspect} has a character that XML cannot hold" if content.match?(NOT_XML)

          "    <#{tag}>#{content.gsub(Regexp.union(ESCAPES.keys), ESCAPES)}</#{tag}>\n"
        end

        def cfg_lines(pairs)
          pairs.map { |name, value| "#{cfg_name(name)}=#{cfg_value(name, text(value))}\n" }.join
        end

        def cfg_name(name)
          return name unless name.empty? || name.match?(NOT_CFG) || name.match?(%r{[\[\]/]})

          raise ArgumentError, "container-executor.cfg cannot hold the name #{name.inspect}"
        end

        def cfg_value(name, value)
          return value unless value.match?(NOT_CFG)

          raise ArgumentError, "the value of #{name} has #, =, a control character or a space at one end; container-executor.cfg cannot hold it"
        end
      end
    end
  end
end
