#include "devices/intel/kernels/yaml.h"

#include "compiler/elf.h"

#include <yaml.h>

#include <algorithm>

namespace nadir::intel::kernels {
namespace {

using compiler::malformed;

/// libyaml's events rather than its documents, so that nesting can be stopped before it costs anything.
class YamlReader {
public:
    explicit YamlReader(std::string_view document) : nodesLeft_(4096 + document.size() / 8) {
        if (yaml_parser_initialize(&parser_) == 0)
            throw std::bad_alloc();
        yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char *>(document.data()),
                                     document.size());
    }
    YamlReader(const YamlReader &) = delete;
    YamlReader &operator=(const YamlReader &) = delete;
    ~YamlReader() {
        yaml_event_delete(&event_);
        yaml_parser_delete(&parser_);
    }

    Yaml readDocument() {
        Yaml root;
        next();
        if (next() == YAML_DOCUMENT_START_EVENT) {
            next();
            readNode(root, 0);
        }
        return root;
    }

private:
    [[noreturn]] void reject(const char *problem) const {
        malformed(".ze_info, line {}: {}", parser_.mark.line + 1, problem);
    }

    yaml_event_type_t next() {
        yaml_event_delete(&event_);
        if (yaml_parser_parse(&parser_, &event_) != 0)
            return event_.type;
        if (parser_.problem == nullptr)
            throw std::bad_alloc();
        reject(parser_.problem);
    }

    std::string scalar() const {
        if (event_.type != YAML_SCALAR_EVENT)
            reject("a name or a value must be plain text");
        return {reinterpret_cast<const char *>(event_.data.scalar.value), event_.data.scalar.length};
    }

    void readNode(Yaml &node, int depth) {
        constexpr int deepest = 16;
        if (depth > deepest)
            reject("it is nested too deeply");
        if (nodesLeft_-- == 0)
            reject("it has too many values for its size");
        if (event_.type == YAML_SEQUENCE_START_EVENT) {
            while (next() != YAML_SEQUENCE_END_EVENT)
                readNode(node.children.emplace_back(), depth + 1);
        } else if (event_.type == YAML_MAPPING_START_EVENT) {
            while (next() != YAML_MAPPING_END_EVENT) {
                Yaml &child = node.children.emplace_back(Yaml{.key = scalar()});
                next();
                readNode(child, depth + 1);
            }
        } else {
            node.value = scalar();
        }
    }

    /// A compiler writes about 20 bytes for each.
    size_t nodesLeft_;
    yaml_parser_t parser_{};
    yaml_event_t event_{};
};

} // namespace

Yaml Yaml::parse(std::string_view document) {
    constexpr size_t mostBytes = size_t{128} << 20;
    if (document.size() > mostBytes)
        malformed(".ze_info has {} bytes; the limit is {}", document.size(), mostBytes);
    // Some generators end it as a C string.
    return YamlReader(document.substr(0, document.find('\0'))).readDocument();
}

const Yaml &Yaml::operator[](std::string_view name) const {
    // Never destroyed, as a module may be built while the process exits.
    static const Yaml &absent = *new Yaml;
    const auto found = std::ranges::find(children, name, &Yaml::key);
    return found != children.end() ? *found : absent;
}

uint32_t Yaml::number(uint32_t most) const {
    if (key.empty() && value.empty())
        return 0;
    const std::optional<uint32_t> parsed = parseNumber<uint32_t>(value);
    if (!parsed || *parsed > most)
        malformed(".ze_info: {} is {}; it must be a number from 0 to {}", key.empty() ? "an element" : key,
                  quote(value), most);
    return *parsed;
}

bool Yaml::isTrue() const {
    if (*this && value != "true" && value != "false")
        malformed(".ze_info: {} is {}; it must be true or false", key, quote(value));
    return value == "true";
}

} // namespace nadir::intel::kernels
