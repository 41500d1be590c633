#include "devices/intel/metrics/oa_sets.h"

#include "base/error.h"
#include "base/log.h"
#include "common/metrics/equations.h"
#include "os_interface/files.h"

#include <pugixml.hpp>

#include <set>

namespace nadir::intel {
namespace {

constexpr size_t maxSetFileBytes = size_t{64} << 20;
constexpr size_t maxOaSets = 4096;
constexpr size_t mostSetWarnings = 8;

std::string_view optionalText(const pugi::xml_node &node, const char *attribute) {
    return trim(node.attribute(attribute).value());
}

std::string_view requiredText(const pugi::xml_node &node, const char *attribute) {
    const std::string_view value = optionalText(node, attribute);
    if (value.empty())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a <{}> has no {}", node.name(), attribute);
    return value;
}

template <class Value>
Value chosenIn(const pugi::xml_node &node, const char *attribute,
               std::initializer_list<std::pair<std::string_view, Value>> choices) {
    const std::string_view given = requiredText(node, attribute);
    for (const auto &[name, value] : choices)
        if (name == lowercase(given))
            return value;
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a <{}> has the unknown {} {}", node.name(), attribute,
         quote(given));
}

uint32_t hexIn(const pugi::xml_node &node, const char *attribute) {
    const std::string_view given = requiredText(node, attribute);
    if (const auto number = parseHex<uint32_t>(lowercase(given)))
        return *number;
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a register's {} is {}, which is no hexadecimal number of 32 bits",
         attribute, quote(given));
}

backend::MetricDefinition readCounter(const pugi::xml_node &counter) {
    const std::string_view usage = optionalText(counter, "mdapi_usage_flags");
    const size_t tier = usage.find("Tier");
    return {.name = std::string(requiredText(counter, "symbol_name")),
            .description = std::string(optionalText(counter, "description")),
            .component = std::string(optionalText(counter, "mdapi_group")),
            .units = std::string(optionalText(counter, "units")),
            .tier = tier != usage.npos ? parseNumber<uint32_t>(usage.substr(tier + 4, 1)).value_or(1) : 1,
            .type = chosenIn<zet_metric_type_t>(counter, "semantic_type",
                                                {{"duration", ZET_METRIC_TYPE_DURATION},
                                                 {"event", ZET_METRIC_TYPE_EVENT},
                                                 {"throughput", ZET_METRIC_TYPE_THROUGHPUT},
                                                 {"timestamp", ZET_METRIC_TYPE_TIMESTAMP},
                                                 {"flag", ZET_METRIC_TYPE_FLAG},
                                                 {"ratio", ZET_METRIC_TYPE_RATIO},
                                                 {"raw", ZET_METRIC_TYPE_RAW}}),
            .resultType = chosenIn<zet_value_type_t>(counter, "data_type",
                                                     {{"uint64", ZET_VALUE_TYPE_UINT64},
                                                      {"uint32", ZET_VALUE_TYPE_UINT32},
                                                      {"float", ZET_VALUE_TYPE_FLOAT32},
                                                      {"double", ZET_VALUE_TYPE_FLOAT64},
                                                      {"bool32", ZET_VALUE_TYPE_BOOL8}}),
            .equation = std::string(requiredText(counter, "equation")),
            .maxEquation = std::string(optionalText(counter, "max_equation"))};
}

class SetReader {
public:
    SetReader(const OaLayout &layout, const OaConstants &constants)
        : layout_(layout), constants_(constants) {}

    bool isAvailable(const pugi::xml_node &node) const {
        const std::string_view condition = optionalText(node, "availability");
        OaConstants named;
        addConstants(condition, named);
        return condition.empty() || backend::Equations::evaluateConstant(condition, named) != 0;
    }

    OaSet read(const pugi::xml_node &set) const {
        backend::GroupDefinition group{
            .name = std::string(requiredText(set, "symbol_name")),
            .description = std::string(requiredText(set, "name")),
            .identity = text("oa 1 {} {}", layout_.name, lowercase(requiredText(set, "hw_config_guid"))),
            .reportBytes = layout_.reportBytes,
            .ticksPerSecond = constants_.at("GpuTimestampFrequency"),
            .timestampBits = layout_.counters.front().width,
            .fields = layout_.counters};
        for (const pugi::xml_node &counter : set.children("counter")) {
            const backend::MetricDefinition &metric =
                (isAvailable(counter) ? group.metrics : group.hiddenMetrics)
                    .emplace_back(readCounter(counter));
            addConstants(metric.equation, group.constants);
            addConstants(metric.maxEquation, group.constants);
        }
        // This also compiles the values that the maxima name.
        for (const auto type : {ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES,
                                ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES})
            std::ignore = backend::Equations(group, type);
        return {std::move(group), readRegisters(set)};
    }

private:
    /// Export data carries a group's constants, so it has only those that it names.
    void addConstants(std::string_view equation, OaConstants &named) const {
        for (const std::string_view word : split(equation, whitespace))
            if (const auto known = constants_.find(word.substr(1));
                word[0] == '$' && known != constants_.end())
                named.insert(*known);
    }

    OaRegisters readRegisters(const pugi::xml_node &set) const {
        OaRegisters registers;
        bool any = false;
        for (const pugi::xml_node &config : set.children("register_config")) {
            auto *writes = chosenIn<std::vector<OaRegisters::Write> *>(config, "type",
                                                                       {{"noa", &registers.multiplexers},
                                                                        {"oa", &registers.counters},
                                                                        {"flex", &registers.flexible}});
            if (isAvailable(config))
                for (const pugi::xml_node &write : config.children("register"))
                    writes->push_back({hexIn(write, "address"), hexIn(write, "value")});
            any = any || !writes->empty();
        }
        if (!any)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a <set> writes no register");
        return registers;
    }

    const OaLayout &layout_;
    const OaConstants &constants_;
};

} // namespace

std::vector<OaSet> readOaSets(const std::filesystem::path &file, const OaLayout &layout,
                              const OaConstants &constants) {
    const std::string contents = os::readFile(file, maxSetFileBytes);
    const auto placeOf = [&](ptrdiff_t offset) {
        const std::string_view before = std::string_view(contents).substr(0, offset);
        return text("{}, line {}", quote(file.native()), 1 + std::ranges::count(before, '\n'));
    };
    pugi::xml_document document;
    const auto result = document.load_buffer(contents.data(), contents.size());
    if (result.status == pugi::status_out_of_memory)
        throw std::bad_alloc();
    if (!result)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is not well-formed XML: {}", placeOf(result.offset),
             result.description());
    const auto nodes = document.child("metrics").children("set");
    if (std::distance(nodes.begin(), nodes.end()) > ptrdiff_t{maxOaSets})
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "{} has more than {} metric sets", quote(file.native()),
             maxOaSets);

    const SetReader reader(layout, constants);
    std::vector<OaSet> sets;
    std::set<std::string_view> names;
    std::vector<std::string> faults;
    for (const pugi::xml_node &node : nodes) {
        try {
            // Those of the media engines are for another unit.
            if (optionalText(node, "oa_format").find("MPEC") != std::string_view::npos ||
                !reader.isAvailable(node))
                continue;
            if (const std::string_view name = requiredText(node, "symbol_name"); !names.insert(name).second)
                fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a second <set> is named {}", quote(name));
            sets.push_back(reader.read(node));
        } catch (const Error &error) {
            if (faults.size() < mostSetWarnings)
                faults.push_back(text("{}: {}", placeOf(node.offset_debug()), error.what()));
        }
    }
    if (sets.empty())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{}",
             faults.empty() ? text("{} has no <set> for this GPU within <metrics>", quote(file.native()))
                            : faults.front());
    for (const std::string &fault : faults)
        log(LogLevel::Warning, text("a metric set is left out: {}", fault));
    return sets;
}

} // namespace nadir::intel
