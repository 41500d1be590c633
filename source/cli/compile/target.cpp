#include "cli/compile/target.h"

#include "base/text.h"
#include "compiler/host_isa.h"
#include "compiler/ptx_module.h"

#include <CLI/CLI.hpp>

namespace nadir::cli {
namespace {

/// A family's binary is that of the member whose code runs on all the others.
constexpr auto intelTargets = std::to_array<std::pair<const char *, std::string_view>>({
    {"12.55.8", "xehpg dg2 acm acmg10 a580 a750 a770 flex170"},
    {"12.56.5", "acmg11 a310 a380 flex140"},
    {"12.60.7", "xehpc pvc max1100 max1550"},
    {"12.70.4", "mtl mtlu mtlh arlu arls"},
    {"12.74.4", "arlh"},
    {"20.1.0", "xe2 bmg bmgg21 b50 b60 b570 b580"},
    {"20.4.4", "lnl"},
    {"30.0.4", "xe3 ptl wcl"},
});

bool isIpVersion(std::string_view name) {
    const std::vector<std::string_view> numbers = split(name, ".");
    return numbers.size() == 3 && std::ranges::all_of(numbers, [](std::string_view number) {
               return parseNumber<uint8_t>(number).has_value();
           });
}

} // namespace

Target findTarget(const std::string &typed) {
    std::string name = lowercase(trim(typed));
    std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
    if (name == "spirv" || name == "spv")
        return {Target::Kind::Spirv};
    if (name == "host" || name == "cpu")
        return {Target::Kind::Host, std::string(compiler::hostIsas[compiler::bestHostIsa()].name)};
    if (std::ranges::count(compiler::hostIsas, name, &compiler::HostIsa::name) != 0)
        return {Target::Kind::Host, name};
    if (isIpVersion(name) || (name.starts_with("0x") && parseHex<uint16_t>(name)))
        return {Target::Kind::Intel, name};
    for (const auto &[version, names] : intelTargets)
        if (std::ranges::count(split(names, " "), name.substr(name.starts_with("arc") ? 3 : 0)) != 0)
            return {Target::Kind::Intel, version};
    std::erase(name, '.');
    // The newest target that such a GPU runs is taken.
    if (const auto number = name.starts_with("sm") ? parseNumber<int>(name.substr(2)) : std::nullopt;
        number >= 70)
        return {Target::Kind::Nvidia, std::string(compiler::ptxTargetFor(number.value_or(0) / 10))};
    throw CLI::ValidationError("--target",
                               text("{} is not a target; they are {}", quote(typed), targetsInWords));
}

} // namespace nadir::cli
